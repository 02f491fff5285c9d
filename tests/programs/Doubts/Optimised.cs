using System.Diagnostics.Tracing;
using System.Threading;

// Counts the methods of one type that have reached tier 1.
sealed class Optimised(string type) : EventListener
{
    int count;

    public int Count => Volatile.Read(ref count);

    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "Microsoft-Windows-DotNETRuntime")
            EnableEvents(source, EventLevel.Verbose, (EventKeywords)0x10);
    }

    protected override void OnEventWritten(EventWrittenEventArgs e)
    {
        const uint Tier1 = 4;
        object Field(string name) => e.Payload[e.PayloadNames.IndexOf(name)];
        if (e.EventName.StartsWith("MethodLoadVerbose") && (string)Field("MethodNamespace") == type
            && ((uint)Field("MethodFlags") >> 7 & 7) == Tier1)
            Interlocked.Increment(ref count);
    }
}
