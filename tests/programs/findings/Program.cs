// One case for each rule of the findings, and the noise that they leave out.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Findings;

interface IShape { int Area(); }
class Square : IShape { public int Area() => 4; }

static class Callees
{
    public static int Zero;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int Insists(int x)
    {
        try { return 100 / x; } catch (DivideByZeroException) { return 0; }
    }

    public static int Catches(int x)
    {
        try { return 200 / x; } catch (DivideByZeroException) { return 0; }
    }

    public static int JustOver(int x)
    {
        /* JUST OVER */
        return x;
    }

    public static int FarOver(int x)
    {
        /* FAR OVER */
        return x;
    }

    [MethodImpl(MethodImplOptions.Synchronized)]
    public static int Locks(int x) => x + Zero;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int Heavy(int x)
    {
        /* FAR OVER */
        return x;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int FourHeavy(int x) => Heavy(x) + Heavy(x + 1) + Heavy(x + 2) + Heavy(x + 3);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int SixteenHeavy(int x) =>
        FourHeavy(x) + FourHeavy(x + 1) + FourHeavy(x + 2) + FourHeavy(x + 3);

    // The budget holds only where some method in the chain lacks the attribute.
    public static int Wrapper(int x) => SixteenHeavy(x);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Deliberate(int x) => x + Zero;

    public static void ThrowHelper() => throw new InvalidOperationException();
}

static class Callers
{
    const MethodImplOptions Root = MethodImplOptions.NoInlining;

    [MethodImpl(Root)]
    public static int Aggressive(int x) => Callees.Insists(x) + 1;

    [MethodImpl(Root)]
    public static int Handler(int x) => Callees.Catches(x) + 1;

    [MethodImpl(Root)]
    public static int HandlerAgain(int x) => Callees.Catches(x) + 2;

    [MethodImpl(Root)]
    public static int Size(int x) => Callees.JustOver(x) + Callees.FarOver(x);

    [MethodImpl(Root)]
    public static int First(int x) => Callees.Locks(x) + 1;

    [MethodImpl(Root)]
    public static int Cached(int x) => Callees.Locks(x) + 2;

    [MethodImpl(Root)]
    public static int Budget(int x) => Callees.Wrapper(x);

    [MethodImpl(Root)]
    public static int Indirect(IShape shape) => shape.Area() + 1;

    [MethodImpl(Root)]
    public static int Noise(int x)
    {
        if (x == -1)
            Callees.ThrowHelper();
        if (x == -2)
            throw new ArgumentException(Callees.Catches(x).ToString());
        try { return Callees.Deliberate(x); }
        catch (OverflowException) { return Callees.Insists(x); }
    }

    [MethodImpl(Root)]
    public static async Task<int> NoiseAsync(int x) => await Task.FromResult(x);
}

static class Program
{
    [MethodImpl(MethodImplOptions.NoOptimization)]
    static void Main() => Console.WriteLine(
        Callers.Aggressive(1) + Callers.Handler(1) + Callers.HandlerAgain(1) + Callers.Size(1) +
        Callers.First(1) + Callers.Cached(1) + Callers.Budget(1) + Callers.Indirect(new Square()) +
        Callers.Noise(1) + Callers.NoiseAsync(1).Result);
}
