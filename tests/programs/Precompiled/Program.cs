// Precompiled by test_precompiled.py. Each line of input is a number of times to call Total.
using System;
using System.Runtime.CompilerServices;

static class Till
{
    static void Main()
    {
        Console.WriteLine($"ready {Total(1) + Eager(2) + Pick(new[] { 3 }) + Foreign(4)}");
        for (string line; !string.IsNullOrWhiteSpace(line = Console.ReadLine());)
        {
            int calls = int.Parse(line);
            long sum = 0;
            for (int i = 0; i < calls; i++)
                sum += Total(i);
            Console.WriteLine($"done {sum}");
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Total(int count) => Gross(count) + Audit(count) + Guarded(count);

    static int Gross(int count) => Net(count) + 7;

    static int Net(int count) => count * 3;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Audit(int count) => count ^ 5;

    static int Guarded(int count)
    {
        try { return 100 / count; }
        catch (DivideByZeroException) { return 0; }
    }

    // The precompiler leaves these two to the JIT.
    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    static int Eager(int count) => Net(count) + 1;

    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    static int Unused(int count) => Audit(count) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Pick<T>(T[] items) => Net(items.Length);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Foreign(int count) => Rates.Double(count) + 1;
}
