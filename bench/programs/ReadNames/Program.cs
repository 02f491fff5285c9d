// The peer for decoding: reads each inlining event's names with TraceEvent. It reads the file
// twice and times the second pass, which leaves out start-up and JIT time.
using System;
using System.Diagnostics;
using Microsoft.Diagnostics.Tracing;

long decisions = 0, units = 0;
TimeSpan start = default;
var wall = new Stopwatch();
for (int pass = 0; pass < 2; pass++)
{
    decisions = units = 0;
    start = Environment.CpuUsage.TotalTime;
    wall.Restart();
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
TimeSpan cpu = Environment.CpuUsage.TotalTime - start;
Console.WriteLine($"{cpu.TotalSeconds} {wall.Elapsed.TotalSeconds} {decisions} {units}");
