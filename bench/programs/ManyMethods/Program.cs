// Has the JIT compile methods of real libraries until it has compiled as many as the argument
// says. Then, between two lines of input, one thread compiles a method each millisecond and another
// allocates without needing the JIT. It prints the longest wait of each, in milliseconds.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Threading;

static class Program
{
    const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Public |
        BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;
    const int SmallILBytes = 16;
    const int SpareMethods = 10000;

    static volatile bool measuring;
    static object garbage;

    static IEnumerable<Type> TypesOf(string file)
    {
        try { return Assembly.LoadFrom(file).GetTypes(); }
        catch (ReflectionTypeLoadException partial) { return partial.Types.Where(t => t != null); }
        catch (Exception) { return Type.EmptyTypes; }
    }

    static int SizeOf(MethodInfo method)
    {
        try { return method.GetMethodBody()?.GetILAsByteArray().Length ?? 0; }
        catch (Exception) { return 0; }
    }

    static void Compile(MethodInfo method)
    {
        try { RuntimeHelpers.PrepareMethod(method.MethodHandle); }
        catch (Exception) { }
    }

    static double LongestWait(Action step)
    {
        double longest = 0;
        while (measuring)
        {
            long start = Stopwatch.GetTimestamp();
            step();
            Thread.Sleep(1);
            longest = Math.Max(longest, Stopwatch.GetTimestamp() - start);
        }
        return 1000 * longest / Stopwatch.Frequency;
    }

    static void Measure(Queue<MethodInfo> spare)
    {
        double compiling = 0, working = 0;
        Thread[] threads =
        {
            new(() => compiling = LongestWait(() => Compile(spare.Dequeue()))),
            new(() => working = LongestWait(() => garbage = new byte[80_000])),
        };
        long before = JitInfo.GetCompiledMethodCount();
        measuring = true;
        Array.ForEach(threads, thread => thread.Start());
        Console.ReadLine();
        measuring = false;
        Array.ForEach(threads, thread => thread.Join());
        Console.WriteLine($"{JitInfo.GetCompiledMethodCount() - before} more; waited {compiling:F1} {working:F1}");
    }

    // The further arguments are folders of assemblies.
    static void Main(string[] args)
    {
        var spare = new Queue<MethodInfo>();
        var methods = args.Skip(1).SelectMany(folder => Directory.GetFiles(folder, "*.dll").OrderBy(f => f))
            .SelectMany(TypesOf).SelectMany(type => type.GetMethods(Declared))
            .Where(method => !method.ContainsGenericParameters && SizeOf(method) > 0);

        foreach (var method in methods)
        {
            if (JitInfo.GetCompiledMethodCount() < int.Parse(args[0]))
                Compile(method);
            else if (SizeOf(method) <= SmallILBytes)
                spare.Enqueue(method);
            if (spare.Count == SpareMethods)
                break;
        }
        Console.WriteLine($"compiled {JitInfo.GetCompiledMethodCount()}, spare {spare.Count}");
        while (Console.ReadLine() != null)
            Measure(spare);
    }
}
