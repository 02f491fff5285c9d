// Reads a trace with TraceEvent, as the independent witness.
//   count FILE              prints the numbers of inlining events, and the time to decode them
//   list FILE PROVIDER...   prints those providers' events, a JSON object a line
using System;
using System.Diagnostics;
using System.Linq;
using System.Text.Json;
using Microsoft.Diagnostics.Tracing;

static class Program
{
    static void Print(object value) => Console.WriteLine(JsonSerializer.Serialize(value));

    static int Length(params ReadOnlySpan<string> texts)
    {
        int length = 0;
        foreach (string text in texts)
            length += text.Length;
        return length;
    }

    static void Count(EventPipeEventSource source)
    {
        long inlined = 0, refused = 0, compilations = 0, name_units = 0;

        source.Clr.MethodJittingStarted += e => compilations++;
        source.Clr.MethodInliningSucceeded += e =>
        {
            inlined++;
            name_units += Length(e.MethodBeingCompiledNamespace, e.MethodBeingCompiledName,
                e.MethodBeingCompiledNameSignature, e.InlinerNamespace, e.InlinerName,
                e.InlinerNameSignature, e.InlineeNamespace, e.InlineeName, e.InlineeNameSignature);
        };
        source.Clr.MethodInliningFailed += e =>
        {
            refused++;
            name_units += Length(e.MethodBeingCompiledNamespace, e.MethodBeingCompiledName,
                e.MethodBeingCompiledNameSignature, e.InlinerNamespace, e.InlinerName,
                e.InlinerNameSignature, e.InlineeNamespace, e.InlineeName, e.InlineeNameSignature,
                e.FailReason);
        };
        TimeSpan before = Process.GetCurrentProcess().TotalProcessorTime;
        source.Process();
        double cpu_seconds = (Process.GetCurrentProcess().TotalProcessorTime - before).TotalSeconds;
        Print(new { inlined, refused, compilations, name_units, lost = source.EventsLost, cpu_seconds });
    }

    static void List(EventPipeEventSource source, string[] providers)
    {
        source.Dynamic.All += e =>
        {
            if (providers.Contains(e.ProviderName))
                Print(new
                {
                    provider = e.ProviderName, name = e.EventName, opcode = (int)e.Opcode,
                    thread = e.ThreadID, ms = e.TimeStampRelativeMSec,
                    first = e.PayloadNames.Length > 0 ? e.PayloadValue(0)?.ToString() : null,
                });
        };
        source.Process();
    }

    static void Main(string[] args)
    {
        using var source = new EventPipeEventSource(args[1]);
        if (args[0] == "count")
            Count(source);
        else
            List(source, args[2..]);
    }
}
