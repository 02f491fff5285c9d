// Each class in the other files is one case of test_remedies.py. It is built twice, and AFTER makes
// the edit that inlinewatch advises. "// edit" marks the line that the advice must point to.
global using System;
global using System.Runtime.CompilerServices;
global using static Shared;
global using static System.Runtime.CompilerServices.MethodImplOptions;
using System.Linq;
using System.Reflection;

static class Shared
{
    public const MethodImplOptions Root = NoInlining;
#if AFTER
    public const MethodImplOptions ForcedAfter = AggressiveInlining, RootAfter = NoInlining;
#else
    public const MethodImplOptions ForcedAfter = 0, RootAfter = 0;
#endif
    public static int Zero;

    [MethodImpl(NoOptimization)]
    static void Main()
    {
        foreach (var type in Assembly.GetExecutingAssembly().GetTypes().OrderBy(type => type.Name))
            type.GetMethod("Run", BindingFlags.Static | BindingFlags.NonPublic)?.Invoke(null, [1]);
    }
}
