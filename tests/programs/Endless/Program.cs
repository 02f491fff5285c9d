// Makes code at run time. Each line of input is a kind and a count, and is answered with "done N".
using System;
using System.IO;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Text.RegularExpressions;

public static class Program
{
    static readonly Type[] Digits = [typeof(byte), typeof(sbyte), typeof(short), typeof(ushort),
        typeof(int), typeof(uint), typeof(long), typeof(ulong), typeof(float), typeof(double)];
    static string plugin;

    public static int Mix(int x) => x * 31;
    public static int OnlyInDynamicCode(int x) => Mix(x) + 1;
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Late(int x) => Mix(x) + 2;

    static void WriteCall(ILGenerator il, string callee)
    {
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Call, typeof(Program).GetMethod(callee));
        il.Emit(OpCodes.Ret);
    }

    static void Method(int number, string callee)
    {
        var method = new DynamicMethod($"Made{Environment.ProcessId}_{number}", typeof(int), [typeof(int)]);
        WriteCall(method.GetILGenerator(), callee);
        method.CreateDelegate<Func<int, int>>()(number);
    }

    static void Emit(int number)
    {
        var type = AssemblyBuilder.DefineDynamicAssembly(new($"Emitted{number}"), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule("Emitted").DefineType($"Proxy{number}", TypeAttributes.Public);
        WriteCall(type.DefineMethod("Go", MethodAttributes.Public | MethodAttributes.Static,
            typeof(int), [typeof(int)]).GetILGenerator(), nameof(Mix));
        type.CreateType().GetMethod("Go").CreateDelegate<Func<int, int>>()(number);
    }

    static void Load(Func<AssemblyLoadContext, Assembly> load)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        load(context).GetType("Plugin").GetMethod("Run").CreateDelegate<Func<int, int>>()(1);
        context.Unload();
    }

    static void Instantiate(int number)
    {
        var arguments = number.ToString("D5").Select(digit => Digits[digit - '0']).ToArray();
        typeof(Step<,,,,>).MakeGenericType(arguments).GetMethod("Run").CreateDelegate<Func<int, int>>()(1);
    }

    static void Make(string kind, int number)
    {
        switch (kind)
        {
            case "method": Method(number, nameof(Mix)); break;
            case "caller": Method(number, nameof(OnlyInDynamicCode)); break;
            case "expression": Expression.Lambda<Func<int>>(Expression.Constant(number)).Compile()(); break;
            case "regex": new Regex($"a{number}b+", RegexOptions.Compiled).IsMatch($"a{number}b"); break;
            case "emit": Emit(number); break;
            case "bytes": Load(context => context.LoadFromStream(new MemoryStream(File.ReadAllBytes(plugin)))); break;
            case "reload": Load(context => context.LoadFromAssemblyPath(plugin)); break;
            case "instantiation": Instantiate(number); break;
            case "late": Late(number); break;
        }
    }

    static void Main(string[] args)
    {
        int made = 0, lines = 0;
        plugin = args.FirstOrDefault();
        while (Console.ReadLine()?.Split() is [var kind, var count])
        {
            for (int i = int.Parse(count); i > 0; i--)
                Make(kind, made++);
            Console.WriteLine($"done {++lines}");
        }
    }
}

public struct Step<A, B, C, D, E>
{
    public static int Run(int x) => Program.Mix(x);
}
