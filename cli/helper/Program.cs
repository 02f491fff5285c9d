// Makes the JIT compile methods of an assembly without calling them. `inlinewatch analyze` starts
// this program and records its events.
//
// The job comes on descriptor 3, as lines of tab-separated fields:
//     assembly PATH | dependency PATH | folder PATH | method TOKEN [PARAMETER=TYPE]...
// Replies go to descriptor 4: "ready" or "fatal CAUSE", then "ok" or "skip CAUSE" for each method.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using Microsoft.Win32.SafeHandles;

namespace Inlinewatch.Helper;

static class Program
{
    const int JobDescriptor = 3;
    const int ReplyDescriptor = 4;

    static void Main()
    {
        var replies = new StreamWriter(Open(ReplyDescriptor, FileAccess.Write)) { AutoFlush = true };
        ILookup<string, string[]> job = new StreamReader(Open(JobDescriptor, FileAccess.Read))
            .ReadToEnd().Split('\n').Select(line => line.Split('\t')).ToLookup(fields => fields[0]);

        Module module = Load(job, replies);
        if (module != null)
        {
            var instantiator = new Instantiator(module.Assembly);
            replies.WriteLine("ready");
            foreach (string[] fields in job["method"])
                replies.WriteLine(TryCompile(module, fields, instantiator));
        }
        // A module initialiser may have started threads that would keep the process alive.
        Environment.Exit(0);
    }

    static FileStream Open(int descriptor, FileAccess access) =>
        new(new SafeFileHandle((IntPtr)descriptor, ownsHandle: false), access);

    static Module Load(ILookup<string, string[]> job, TextWriter replies)
    {
        string path = job["assembly"].Single()[1];
        AppDomain.CurrentDomain.AssemblyResolve += (_, request) => Resolve(request.Name, job);
        try
        {
            Module module = LoadFile(path).ManifestModule;
            RuntimeHelpers.RunModuleConstructor(module.ModuleHandle);
            return module;
        }
        catch (Exception problem)
        {
            replies.WriteLine($"fatal {Describe(problem)}");
            return null;
        }
    }

    // A process can hold only one core library.
    static Assembly LoadFile(string path)
    {
        Assembly core = typeof(object).Assembly;
        if (Path.GetFileName(path) != Path.GetFileName(core.Location))
            return Assembly.LoadFile(path);
        if (!File.ReadAllBytes(path).SequenceEqual(File.ReadAllBytes(core.Location)))
            throw new NotSupportedException($"this runtime's core library is {core.Location}");
        return core;
    }

    // The runtime asks only for what its frameworks lack, or have in too low a version.
    static Assembly Resolve(string fullName, ILookup<string, string[]> job)
    {
        string file = new AssemblyName(fullName).Name + ".dll";
        string found = job["assembly"].Concat(job["dependency"]).Select(fields => fields[1])
            .Where(path => Path.GetFileName(path).Equals(file, StringComparison.OrdinalIgnoreCase))
            .Concat(job["folder"].Select(fields => Path.Combine(fields[1], file)))
            .FirstOrDefault(File.Exists);
        return found == null ? null : Assembly.LoadFile(found);
    }

    static string TryCompile(Module module, string[] fields, Instantiator instantiator)
    {
        try
        {
            Dictionary<string, string> named = fields.Skip(2).Select(field => field.Split('='))
                .ToDictionary(pair => pair[0], pair => pair[1]);
            MethodBase method = module.ResolveMethod(Convert.ToInt32(fields[1], 16));
            Compile(instantiator.Close(method, named));
            return "ok";
        }
        catch (Exception problem)
        {
            return $"skip {Describe(problem)}";
        }
    }

    static void Compile(MethodBase method)
    {
        Type[] ofType = method.DeclaringType?.GetGenericArguments() ?? Type.EmptyTypes;
        Type[] ofMethod = method.IsGenericMethod ? method.GetGenericArguments() : Type.EmptyTypes;

        // From .NET 9, PrepareMethod passes over a virtual method that has no entry point yet.
        method.MethodHandle.GetFunctionPointer();
        RuntimeHelpers.PrepareMethod(
            method.MethodHandle, ofType.Concat(ofMethod).Select(type => type.TypeHandle).ToArray());
    }

    static string Describe(Exception problem)
    {
        if (problem is TypeInitializationException { InnerException: not null })
            return $"an initialiser failed: {Describe(problem.InnerException)}";
        if (problem is FileNotFoundException { FileName: not null } missing)
            return $"the dependency {missing.FileName.Split(',')[0]} was not found";
        return problem.Message.Split('\r', '\n')[0].Trim();
    }
}
