// Writes Start and Stop events: nested, asynchronous, unpaired, and with fields of every type.
using System;
using System.Diagnostics.Tracing;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

[EventSource(Name = "Test-Spans")]
sealed class Log : EventSource
{
    [Event(1)] public void BatchStart(string title) => WriteEvent(1, title);
    [Event(2)] public void BatchStop() => WriteEvent(2);
    [Event(3, ActivityOptions = EventActivityOptions.Recursive)]
    public void StepStart(int depth) => WriteEvent(3, depth);
    [Event(4)] public void StepStop(int depth) => WriteEvent(4, depth);
    [Event(5)] public void RequestStart(int id) => WriteEvent(5, id);
    [Event(6)] public void RequestStop(int id) => WriteEvent(6, id);
    [Event(7)] public void QueryStart(int id) => WriteEvent(7, id);
    [Event(8)] public void QueryStop(int id) => WriteEvent(8, id);
    [Event(9)] public void ForgottenStart() => WriteEvent(9);
    [Event(10)] public void ForgottenStop() => WriteEvent(10);
    [Event(11)] public void StrayStart() => WriteEvent(11);
    [Event(12)] public void StrayStop() => WriteEvent(12);

    [Event(13)]
    public void Values(bool flag, sbyte small, ushort wide, long least, ulong most, float half,
        double nan, char letter, Guid guid, DateTime time, string text) =>
        WriteEvent(13, flag, small, wide, least, most, half, nan, letter, guid, time, text);

    protected override void OnEventCommand(EventCommandEventArgs command)
    {
        if (command.Arguments != null && command.Arguments.TryGetValue("greeting", out var text))
            Console.WriteLine($"greeting: {text}");
    }
}

[EventSource(Name = "Test-Arrays")]
sealed class ArrayLog() : EventSource(EventSourceSettings.EtwSelfDescribingEventFormat)
{
    [Event(1)] public void Sizes(int[] sizes) => WriteEvent(1, sizes);
}

static class Program
{
    static readonly Log log = new();
    static readonly EventSource dynamicLog = new("Test-Dynamic");

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Step(int depth)
    {
        log.StepStart(depth);
        Thread.Sleep(2);
        if (depth < 3)
            Step(depth + 1);
        log.StepStop(depth);
    }

    static async Task Request(int id)
    {
        log.RequestStart(id);
        await Task.Delay(5 + id * 7 % 20);
        log.QueryStart(id);
        await Task.Delay(5 + id * 3 % 10);
        log.QueryStop(id);
        log.RequestStop(id);
    }

    static void Main()
    {
        log.StrayStop();
        log.BatchStart("tab\t\"quote\" \u4e2d\U0001F600 \u001b[2J\u009b");
        Step(1);
        log.Values(true, -5, 65535, long.MinValue, ulong.MaxValue, 0.5f, double.NaN, 'x',
            new Guid("00112233-4455-6677-8899-aabbccddeeff"),
            new DateTime(2026, 3, 1, 9, 30, 0, 123, DateTimeKind.Utc), "text");
        log.BatchStop();

        Task.WaitAll(Enumerable.Range(1, 20).Select(Request).ToArray());

        dynamicLog.Write("=Load", new EventSourceOptions { Opcode = EventOpcode.Start },
            new { ready = true, at = new { x = 1 } });
        dynamicLog.Write("=Load", new EventSourceOptions { Opcode = EventOpcode.Stop });
        dynamicLog.Write("Price", new { price = 1.5m });
        new ArrayLog().Sizes(new[] { 1, 2, 3 });
        // The runtime does not describe the arrays that Write is given.
        dynamicLog.Write("Undescribed", new { sizes = new[] { 1 } });
        log.ForgottenStart();
    }
}
