// Two versions of one service. V2 makes five edits that change inlining, and others that do not.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Deploy;

static class Helpers
{
    public static int Zero;

    public static int Clamp(int x) => x > 1000 ? 1000 : x;
    public static int Twice(int x) => x * 2;
    public static int Steady(int x) => x + 3;

    public static int AlwaysCatches(int x)
    {
        try { return 100 / x; } catch (DivideByZeroException) { return 0; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Log(int x) => x + Zero;

#if V2
    public static int GainsCatch(int x)
    {
        try { return Twice(Clamp(x)); } catch (OverflowException) { return 0; }
    }

    public static int GainsParameter(int x, int fallback)
    {
        try { return x + 7; } catch (OverflowException) { return fallback; }
    }

    public static int MovesBody(int x) => MovedBody(x);

    static int MovedBody(int x)
    {
        try { return x ^ 21; } catch (OverflowException) { return 0; }
    }

    public static int Grows(int x)
    {
        /* BULK */
        return x - 5;
    }

    public static int Shrinks(int x) => x - 9;
#else
    public static int GainsCatch(int x) => Twice(Clamp(x));
    public static int GainsParameter(int x) => x + 7;
    public static int MovesBody(int x) => x ^ 21;
    public static int Grows(int x) => x - 5;

    public static int Shrinks(int x)
    {
        /* BULK */
        return x - 9;
    }
#endif
}

static class Work
{
#if V2
    // These come first, so the compiler renumbers every closure and state machine below.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Added(int x) => Apply(y => Helpers.Steady(y + x), x) + AddedAsync(x).Result;

    static async ValueTask<int> AddedAsync(int x) => await new ValueTask<int>(Helpers.Twice(x));
#endif

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Apply(Func<int, int> function, int x) => function(x);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Price(int x)
    {
#if V2
        x = Helpers.Log(Helpers.Steady(x));
        x += Helpers.GainsParameter(x, 0);
#else
        x += Helpers.GainsParameter(x);
#endif
        x += Helpers.GainsCatch(x);
        x += Helpers.MovesBody(x);
        x += Helpers.Grows(x);
        x += Helpers.Shrinks(x);
        return Helpers.Steady(x);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Tax(int x) => Helpers.GainsCatch(x) + Helpers.GainsCatch(x + 1);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Lambdas(int x)
    {
#if V2
        x = Apply(y => Helpers.Twice(y), x);
#endif
        return Apply(y => Helpers.AlwaysCatches(y | 1) + Helpers.Steady(y), x);
    }

    // V2's new call, which is refused, takes the place of the first call to Steady.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Renumbered(int x)
    {
#if V2
        try { x = Helpers.Log(x); } catch (OverflowException) { x = Helpers.Steady(x); }
#endif
        return Helpers.Steady(x);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static async ValueTask<int> LoadAsync(int x) =>
        Helpers.AlwaysCatches(await new ValueTask<int>(Helpers.Steady(x) | 1));

    public static int NeverRuns(int x) => Helpers.Twice(x);
}

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static int Round(string command, int x)
    {
        if (command == "tax")
            return Work.Tax(x);
#if V2
        Work.Added(x);
#endif
        return Work.Price(x) + Work.Tax(x) + Work.Lambdas(x) + Work.Renumbered(x) +
            Work.LoadAsync(x).Result;
    }

    // Each line of input runs "all" of the work, or only "tax".
    [MethodImpl(MethodImplOptions.NoOptimization)]
    static void Main()
    {
        while (Console.ReadLine() is { } command)
        {
            for (int i = 0; i < 200; i++)
                Round(command, i);
            Console.WriteLine("done");
        }
    }
}
