// For each line of input, does the same second or so of arithmetic and prints how long it took.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Program
{
    static long result = 1;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static long Churn(long value)
    {
        for (int i = 0; i < 500_000_000; i++)
            value = value * 6364136223846793005 + (value >> 7);
        return value;
    }

    static void Main()
    {
        while (Console.ReadLine() != null)
        {
            var watch = Stopwatch.StartNew();
            result = Churn(result);
            Console.WriteLine(watch.Elapsed.TotalSeconds);
        }
    }
}
