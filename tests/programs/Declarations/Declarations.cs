// Each way to declare a method, for `inlinewatch try --patch`. It prints the methods that have
// AggressiveInlining, and a cost that falls with their number.
using System;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

interface IShape { int Area(); }

class Shapes : IShape
{
    int side = Environment.ProcessorCount;

    public Shapes(int start)
        : base()
    {
        side += start;
    }

    #region Größen
    /// <summary>It has a { in its comment.</summary>
    [Obsolete("and a ; in its attribute")]
    public int Documented(int x)
    {
        int later;
        unchecked
        {
            while (true)
            {
                later = x * side;
                return later;
            }
        }
    }
    #endregion

    public int Bare => side switch { 1 => 2, _ => side * 3 };
    public int this[int i] =>
        side
        + i;
    public int Both { get { return side; } set => side = value; }
    int IShape.Area() => side * side;
    public static Shapes operator +(Shapes a, Shapes b) => a;

    public (T, int) Generic<T>(T value)
        where T : struct
    {
        return (value, Local(1));

        int Local(int x) => x + side;
    }

    /* größer 😀 */ public int Overload(int x) => x; public int Overload(long x) => side;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Forbidden() => side;

#if !NEVER
    [CLSCompliant(false)]
#endif
    public int Conditional()
    {
#if NEVER
        side++;
#endif
        return side;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)] public int Optimized() => side;
}

// A patch for any of these would not build, or would not reach the method.
partial class Unpatchable
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public partial int Partial();
    public partial int Partial() => 1;

#if !NEVER
    public int Branched(int x) {
#else
    public int Branched(long x) {
#endif
        try { return checked((int)x * 2); } finally { Console.Write($"{x} {x} {x}"); }
    }
}

static class Program
{
    static void Main()
    {
        var shapes = new Shapes(1);
        var all = (BindingFlags)(-1) & ~BindingFlags.FlattenHierarchy;
        var forced = typeof(Shapes).GetMembers(all).Concat(typeof(Unpatchable).GetMembers(all))
            .OfType<MethodBase>()
            .Where(method => method.MethodImplementationFlags.HasFlag(MethodImplAttributes.AggressiveInlining))
            .Select(method => $"{method} {method.MethodImplementationFlags}").ToList();
        forced.ForEach(Console.WriteLine);
        Console.WriteLine(new Unpatchable().Partial() + new Unpatchable().Branched(1));
        Console.WriteLine($"cost {100 - forced.Count} of {shapes.Forbidden()}");
    }
}
