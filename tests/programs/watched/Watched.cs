// A service that does what its input says, and answers each line with "done N".
using System;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

static class Watched
{
    static int Twice(int value) => value * 2;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Opaque(int value) => value + 1;

    const MethodImplOptions Probe =
        MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    // Each is optimised at its first call, with one call inlined and one refused.
    [MethodImpl(Probe)] static int AtStart(int value) => Opaque(Twice(value));
    [MethodImpl(Probe)] static int First(int value) => Opaque(Twice(value));
    [MethodImpl(Probe)] static int Second(int value) => Opaque(Twice(value));
    [MethodImpl(Probe)] static int Third(int value) => Opaque(Twice(value));

    // Makes about 20 kB of events with each method.
    static void Compile(int methods, string name = "Made")
    {
        MethodInfo twice =
            typeof(Watched).GetMethod(nameof(Twice), BindingFlags.NonPublic | BindingFlags.Static);
        for (int i = 0; i < methods; i++)
        {
            var method =
                new DynamicMethod(name, typeof(int), new[] { typeof(int) }, typeof(Watched));
            ILGenerator il = method.GetILGenerator();
            il.Emit(OpCodes.Ldarg_0);
            for (int call = 0; call < 80; call++)
                il.Emit(OpCodes.Call, twice);
            il.Emit(OpCodes.Ret);
            method.CreateDelegate<Func<int, int>>()(i);
        }
    }

    static void CompileOnThreads(int threads)
    {
        for (int i = 0; i < threads; i++)
        {
            var thread = new Thread(() => Compile(1));
            thread.Start();
            thread.Join();
        }
    }

    [DllImport("libc")] static extern int setgroups(nint count, nint groups);
    [DllImport("libc")] static extern int setgid(int id);
    [DllImport("libc")] static extern int setuid(int id);

    static void Become(int id)
    {
        setgroups(0, 0);
        if (setgid(id) != 0 || setuid(id) != 0)
            throw new InvalidOperationException($"cannot become {id}");
    }

    static void RunPlugIn(string path) =>
        Assembly.LoadFile(path).GetType("PlugIn").GetMethod("Run").Invoke(null, new object[] { 1 });

    static void Obey(string[] words)
    {
        switch (words[0])
        {
            case "First": First(1); break;
            case "Second": Second(1); break;
            case "Third": Third(1); break;
            case "compile": Compile(int.Parse(words[1])); break;
            case "threads": CompileOnThreads(int.Parse(words[1])); break;
            case "named": Compile(1, new string('x', int.Parse(words[1]))); break;
            case "flood": Task.Run(() => Compile(int.MaxValue)); break;
            case "become": Become(int.Parse(words[1])); break;
            case "load": RunPlugIn(words[1]); break;
            default: throw new ArgumentException(words[0]);
        }
    }

    static void Main()
    {
        AtStart(1);
        Console.WriteLine("ready");
        for (int done = 1; Console.ReadLine() is string line; done++)
        {
            Obey(line.Split(' '));
            Console.WriteLine($"done {done}");
        }
    }
}
