// Has the JIT optimise methods whose calls it refuses, without running any of them.
using System;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

static class Program
{
    static void Compile(Type type)
    {
        var methods = type.GetMethods(BindingFlags.Public | BindingFlags.Static);
        var arguments = type.GenericTypeArguments.Select(argument => argument.TypeHandle).ToArray();
        foreach (var method in methods.OrderBy(method => method.MetadataToken))
            RuntimeHelpers.PrepareMethod(method.MethodHandle, arguments);
    }

    public static int Reflected(int x) => x;

    static void CompileCalls()
    {
        Compile(typeof(Written));
        Compile(typeof(Unoptimised));
        Compile(typeof(Shared<string>));
        Compile(Emitted.Build());
        Written.RareStruct(1_000_000);

        // Reflection makes a stub for a method that it invokes often.
        for (int i = 0; i < 200; i++)
            typeof(Program).GetMethod(nameof(Reflected)).Invoke(null, [i]);
    }

    static void Main(string[] arguments)
    {
        if (arguments is [var profiler])
            CompileProfiled(profiler);
        else
            CompileCalls();
        Emitted.RunDynamicMethod();
    }

    static void CompileProfiled(string profiler)
    {
        Profiled.Instruct(profiler);
        Compile(typeof(Profiled));
    }
}
