// Each method of Roots provokes one of the refusals that .NET 11 adds. Nothing here is run.
#pragma warning disable SYSLIB5007
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Callees
{
    const string Services = "System.Runtime.CompilerServices.";

    public static int Count;

    [MethodImpl(NoInlining)]
    public static async Task<int> Far() => Count;

    [MethodImpl(AggressiveInlining)]
    public static async Task<int> Waits() => await Far() + 1;

    public static async Task<int> WaitsAndWorks(int x)
    {
        if (x < 0)
            await Task.Yield();
        return x + 1;
    }

    public static async Task<int> Leaf() => Count;

    [MethodImpl(AggressiveInlining)]
    public static async Task<int> WaitsInTry()
    {
        try { return await Far(); }
        finally { Count++; }
    }

    [MethodImpl(NoInlining)]
    public static int Apart() => Count;

    [MethodImpl(AggressiveInlining)]
    public static void WaitsByHand(Task task) => AsyncHelpers.Await(task);

    // Only the core library calls this otherwise, from methods that are marked NoInlining.
    [UnsafeAccessor(UnsafeAccessorKind.StaticMethod)]
    public static extern void AsyncSuspend(
        [UnsafeAccessorType(Services + "AsyncHelpers")] object helpers,
        [UnsafeAccessorType(Services + "Continuation")] object continuation);
}

static class Roots
{
    static async Task<int> Plain() => await Callees.Waits();

    static async Task<int> Again() => await Callees.Waits();

    static async Task<int> Weighed(int x) => await Callees.WaitsAndWorks(x) + 1;

    static async void Forgotten() => await Callees.Leaf();

    static async Task<int> CalleeTries() => await Callees.WaitsInTry();

    static async Task<int> CallerTries()
    {
        try { return await Callees.Waits(); }
        catch (InvalidOperationException) { return 0; }
    }

    static int NotAwaited() => Callees.Waits().Result;

    static int NotAwaitedAgain() => Callees.Waits().Result;

    static void NotAsync(Task task) => Callees.WaitsByHand(task);

    static async Task<int> EndsInCall() => Callees.Apart();

    static async Task Suspends() => Callees.AsyncSuspend(null, null);

    static void Main() { }
}
