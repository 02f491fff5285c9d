// Gets its methods to different tiers before anybody attaches. Each line of input names work to do.
using System;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;

static class Work
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Step(long value) => value * 31 + 7;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    public static long Hot(long value)
    {
        for (int i = 0; i < 100_000; i++)
            value = value * value % 1_000_003 + i;
        return Step(value);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Promoted(long value) => Step(value) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Cold(long value) => Step(value) + 2;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    public static long Later(long value) => Step(value) + 3;
}

static class Program
{
    const int BulkSteps = 2000;
    const int SmallMethods = 10_100;
    static long result = 1;

    static void Repeat(Func<long, long> work)
    {
        for (int round = 0; round < 6; round++)
        {
            for (int i = 0; i < 100; i++)
                result = work(result);
            Thread.Sleep(200);
        }
    }

    // About 20 KB of native code each.
    static Func<long, long> Emit(string name, int steps = BulkSteps)
    {
        var method = new DynamicMethod(name, typeof(long), new[] { typeof(long) });
        var il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        for (int i = 0; i < steps; i++)
            il.Emit(OpCodes.Call, typeof(Work).GetMethod("Promoted"));
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<long, long>>();
    }

    static void Spin()
    {
        while (true)
            result = Work.Hot(result);
    }

    // Uses up the daemon's share of dynamic code, and then runs new code where the bulk lay.
    static void Replace(Func<long, long>[] bulk)
    {
        var small = new Func<long, long>[SmallMethods];
        for (int i = 0; i < small.Length; i++)
            result = (small[i] = Emit("Small", 0))(result);
        Array.Clear(bulk);
        for (int i = 0; i < 4; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        for (int i = 0; i < bulk.Length; i++)
            result = (bulk[i] = Emit("Successor"))(result);
        new Thread(() =>
        {
            for (; ; GC.KeepAlive(small))
                Array.ForEach(bulk, work => result = work(result));
        }) { IsBackground = true }.Start();
    }

    static void Main(string[] arguments)
    {
        var bulk = new Func<long, long>[arguments.Length > 0 ? int.Parse(arguments[0]) : 0];
        for (int i = 0; i < bulk.Length; i++)
            result = (bulk[i] = Emit("Bulk"))(result);
        result = Work.Cold(Work.Hot(result));
        Repeat(Work.Promoted);
        Console.WriteLine("ready");
        for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("did " + line))
        {
            if (line == "spin")
                new Thread(Spin) { IsBackground = true }.Start();
            else if (line == "replace")
                Replace(bulk);
            else if (line == "later")
                result = Work.Later(result);
            else
                Repeat(Work.Cold);
        }
        GC.KeepAlive(bulk);
    }
}
