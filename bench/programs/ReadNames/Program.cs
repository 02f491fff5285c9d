// The peer for decoding: reads each inlining event's names with TraceEvent. It reads the file
// twice and times the second pass, which leaves out start-up and JIT time.
using System;
using Microsoft.Diagnostics.Tracing;

long decisions = 0, units = 0;
TimeSpan start = default;
for (int pass = 0; pass < 2; pass++)
{
    decisions = units = 0;
    start = Environment.CpuUsage.TotalTime;
    using var source = new EventPipeEventSource(args[0]);
    source.Clr.MethodInliningSucceeded += e =>
    {
        decisions++;
        units += e.MethodBeingCompiledNamespace.Length + e.MethodBeingCompiledName.Length
            + e.MethodBeingCompiledNameSignature.Length + e.InlinerNamespace.Length
            + e.InlinerName.Length + e.InlinerNameSignature.Length + e.InlineeNamespace.Length
            + e.InlineeName.Length + e.InlineeNameSignature.Length;
    };
    source.Clr.MethodInliningFailed += e =>
    {
        decisions++;
        units += e.MethodBeingCompiledNamespace.Length + e.MethodBeingCompiledName.Length
            + e.MethodBeingCompiledNameSignature.Length + e.InlinerNamespace.Length
            + e.InlinerName.Length + e.InlinerNameSignature.Length + e.InlineeNamespace.Length
            + e.InlineeName.Length + e.InlineeNameSignature.Length + e.FailReason.Length;
    };
    source.Process();
}
Console.WriteLine($"{(Environment.CpuUsage.TotalTime - start).TotalSeconds} {decisions} {units}");
