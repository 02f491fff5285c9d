// Each call has one target, which the JIT guesses and then refuses at first sight.
// It runs until the JIT has optimised them all.
using System;
using System.Runtime.CompilerServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

interface IStep { int Do(int x); }
class Plain { public virtual int Do(int x) => x + 1; }
class Catching { public virtual int Do(int x) { try { return 1 / x; } catch { return 0; } } }
class Kept : Catching, IStep { [MethodImpl(NoInlining)] public override int Do(int x) => x + 2; }
class Locked : Plain, IStep { [MethodImpl(Synchronized)] public override int Do(int x) => x + 3; }
class Large : Plain, IStep { public override int Do(int x) { /* BULK */ return x; } }

static class Calls
{
    [MethodImpl(NoInlining)] public static int KeptByInterface(IStep step) => step.Do(1) + 1;
    [MethodImpl(NoInlining)] public static int KeptByClass(Catching step) => step.Do(1) + 1;
    [MethodImpl(NoInlining)] public static int KeptByDelegate(Func<int, int> step) => step(1) + 1;
    [MethodImpl(NoInlining)] public static int LockedByClass(Plain step) => step.Do(1) + 1;
    [MethodImpl(NoInlining)] public static int LargeByInterface(IStep step) => step.Do(1) + 1;
    [MethodImpl(NoInlining)] public static int LargeByClass(Plain step) => step.Do(1) + 1;
    [MethodImpl(NoInlining)] public static int Proven() => ((Catching)new Kept()).Do(1) + 1;
}

static class Program
{
    const int CallCount = 7;

    [MethodImpl(NoOptimization)]
    static void Main()
    {
        using var listener = new Optimised("Calls");
        while (listener.Count < CallCount)
        {
            for (int i = 0; i < 50; i++)
            {
                Calls.KeptByInterface(new Kept());
                Calls.KeptByClass(new Kept());
                Calls.KeptByDelegate(new Kept().Do);
                Calls.LockedByClass(new Locked());
                Calls.LargeByInterface(new Large());
                Calls.LargeByClass(new Large());
                Calls.Proven();
            }
            Thread.Sleep(10);
        }
    }
}
