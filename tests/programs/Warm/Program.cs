// A service that is warm before anyone watches it. It says "warm" once the JIT has fallen quiet.
using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Warm;

public static class Prices
{
    // No profile lifts this refusal, and the loop spends most of its time in the call.
    public static long Checked(long cents)
    {
        try { return checked(cents * 3) >> 1; }
        catch (OverflowException) { return 0; }
    }

    // The same obstacle, in a call that is made a hundredth as often.
    public static long Audited(long cents)
    {
        try { return checked(cents + 7); }
        catch (OverflowException) { return 0; }
    }

    public static long Twice(long cents) => cents * 2;
}

public interface IRate
{
    long Apply(long cents);
}

// The only implementation, so a profile inlines it behind a guard. A prediction cannot know that.
public sealed class Flat : IRate
{
    public long Apply(long cents) => cents + 5;
}

public static class Till
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Sum(IRate rate)
    {
        long total = 0;
        for (int i = 0; i < 100; i++)
            total += Prices.Checked(Prices.Twice(i)) + rate.Apply(i);
        return Prices.Audited(total) + Version;
    }

#if NEXT
    const int Version = 2;
#else
    const int Version = 1;
#endif
}

static class Program
{
#if TELLTALE
    // Tells with which rights and environment the code was loaded for a prediction.
    [ModuleInitializer]
    internal static void NoteLoading()
    {
        if (!Environment.CommandLine.Contains("inlinewatch-helper"))
            return;
        Console.WriteLine(string.Join(" ", File.ReadLines("/proc/self/status")
            .Where(line => line.StartsWith("Uid") || line.StartsWith("CapEff") || line.StartsWith("NoNew"))));
        Console.WriteLine($"token={Environment.GetEnvironmentVariable("INLINEWATCH_TOKEN")}.");
        Console.WriteLine($"pdb={File.Exists(Path.ChangeExtension(typeof(Program).Assembly.Location, "pdb"))}.");
        Environment.Exit(7);
    }
#endif

    static void Main()
    {
        new Thread(Work) { IsBackground = true }.Start();
        Console.In.ReadToEnd();
    }

    static void Work()
    {
        IRate rate = new Flat();
        long compiled = -1;
        int quietRounds = 0;
        while (true)
        {
            var clock = Stopwatch.StartNew();
            while (clock.ElapsedMilliseconds < 25)
                Batch(rate);
            Thread.Sleep(25);
            long now = JitInfo.GetCompiledMethodCount();
            quietRounds = now == compiled ? quietRounds + 1 : 0;
            compiled = now;
            if (quietRounds == 15)
                Console.WriteLine("warm");
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Batch(IRate rate)
    {
        for (int i = 0; i < 200; i++)
            Till.Sum(rate);
    }
}
