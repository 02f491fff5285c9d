// Refused calls for which no edit may be advised, beside lookalikes for which one must be.
using System;
using System.CodeDom.Compiler;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed record Line(string Sku, int Count, long Price, int Category);

interface IShape { int Area(); }

static partial class Tools
{
    [GeneratedRegex("(a|b)+[0-9]{2,}(x|yy)*$")]
    public static partial Regex Pattern();

    [GeneratedCode("a tool", "1")]
    public static int Marked(int x) { try { return 100 / x; } catch (SystemException) { return 0; } }

    [GeneratedCode("a tool", "1")]
    public static int MarkedCaller(IShape shape) => shape.Area() + 1;

    public static int Written(int x) { try { return 100 / x; } catch (SystemException) { return 0; } }
}

static class Callers
{
    static int Marked(int x) => Tools.Marked(x) + 1;

    static int Named(int x) => ByName.Catches(x) + 1;

    static int Headed(int x) => ByHeader.Catches(x) + 1;

    static int Written(int x) => Tools.Written(x) + 1;

    static Func<IShape, int> InLambda() => shape => shape.Area() + 1;

    static async Task<int> InAsync(IShape shape) => await Task.FromResult(1) + shape.Area();

    static void Disposes(IDisposable resource) { using (resource) Console.WriteLine(); }

    static IEnumerable<int> CleansUp(decimal x)
    {
        try { yield return 1; }
        finally { Console.Write(x * 1.5m + x * 2.5m + x * 3.5m + x * 4.5m + x * 5.5m + x * 6.5m); }
    }

    static int Library(string text) => text.Replace("a", "b").Length;
}

// The try block has been moved already, as move_handler asks, but for the attributes.
static class Followed
{
    static long Tax(long cents) => cents < int.MaxValue ? cents / 5 : Slow(cents);

    static long Slow(long cents)
    {
        try { return checked(cents * 20) / 100; } catch (OverflowException) { return 0; }
    }

    static long AfterCheck(long cents)
    {
        if (cents >= 0)
            return Slow(cents) + 1;
        throw new ArgumentException();
    }
}

static class Program
{
    static decimal Recursive(decimal x) =>
        x * 1.5m + x * 2.5m + x * 3.5m + x * 4.5m + x * 5.5m + x * 6.5m + Recursive(x - 1);

    [MethodImpl(NoOptimization)]
    static void Main()
    {
        var inner = new DynamicMethod("Square", typeof(int), [typeof(int)]);
        var outer = new DynamicMethod("Formula", typeof(int), [typeof(int)]);
        foreach (var code in new[] { OpCodes.Ldarg_0, OpCodes.Dup, OpCodes.Mul, OpCodes.Ret })
            inner.GetILGenerator().Emit(code);
        var il = outer.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Call, inner);
        il.Emit(OpCodes.Ret);
        outer.CreateDelegate<Func<int, int>>()(6);
    }
}
