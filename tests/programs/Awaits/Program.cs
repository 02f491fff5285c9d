// Async methods of each shape. The "expect" comments hold for .NET 11 with runtime async.
// With an argument, it stays busy until its input ends.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

interface ISource { ValueTask<int> Next(); }

sealed class Source : ISource
{
    public async ValueTask<int> Next() =>
        Pump.Twice(3); // expect: +Twice
}

static class Pump
{
    static readonly Task<int> ready = Task.FromResult(1);

    public static int Twice(int x) => x + x;

    [MethodImpl(NoInlining)]
    static int Audit(int x)
    {
        for (int i = 0; i < 200; i++)
            x = x * 31 ^ (x >> 3);
        return x;
    }

    static async Task<int> Leaf(int x) =>
        Twice(x); // expect: +Twice

    static async Task<T> Same<T>(T value) => value;

    static async Task<int> Waits(int x) => await Far(x) + 1;

    static Task<int> Forwards(int x) =>
        Far(x); // expect: -Far

    static Task<int> Ready() => ready;

    [MethodImpl(NoInlining)]
    static async Task<int> Far(int x)
    {
        if (x == 0)
            await Task.Yield();
        for (int i = 0; i < 200; i++)
            x = x * 17 ^ (x >> 5);
        return x;
    }

    [MethodImpl(NoInlining)]
    public static async Task<int> Step(int x, ISource source)
    {
        int sum = Twice(x); // expect: +Twice
        sum += await Leaf(sum); // expect: +Leaf
        sum += await Same(sum).ConfigureAwait(false); // expect: +Same
        sum += await Waits(x); // expect: -Waits
        sum += await Forwards(x); // expect: +Forwards
        sum += await Ready(); // expect: +Ready
        sum += await source.Next().ConfigureAwait(false); // expect: -ISource.Next
        return Audit(sum); // expect: -Audit
    }

    // Small enough to be inlined, until GROWN is defined.
    static int Settle(int x)
    {
#if GROWN
        try { return 100 / x; } catch (DivideByZeroException) { return 0; }
#else
        return x + 1;
#endif
    }

    [MethodImpl(NoInlining)]
    public static async Task<int> Nested(int x) =>
        Settle(await Far(x) + Twice(await Far(x + 1)));

    [MethodImpl(NoInlining)]
    public static int Blocks(int x)
    {
        Task<int> task = Far(x); // expect: -Far
        Task<int> other = Leaf(x); // expect: -Leaf
        return task.Result + other.Result;
    }

    [MethodImpl(NoInlining)]
    public static void Store(object[] items, object item) => items[0] = item;
}

static class Program
{
    static async Task Main(string[] args)
    {
        Func<int, Task<int>> lambda = async x =>
            Pump.Twice(x); // expect: +Twice
        Task input = Task.CompletedTask;
        if (args.Length > 0)
        {
            Console.ReadLine();
            input = Task.Run(Console.In.ReadToEnd);
        }
        int round = 0;
        do
        {
            await Pump.Step(round++, new Source());
            await lambda(round);
            await Pump.Nested(round);
            Pump.Blocks(round);
            Pump.Store(new object[1], lambda);
        } while (!input.IsCompleted);
    }
}
