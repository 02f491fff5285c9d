// One class for each lesson of docs/guidelines.md. The calls in each Run method are the proof.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Throwing
{
    static int Checked(int x) => x >= 0 ? x : throw new ArgumentException();

    static void Fail() => throw new InvalidOperationException("negative");

    [MethodImpl(NoInlining)]
    public static int Run(int x)
    {
        int sum = 0;
        for (int i = 0; i < x; i++)
            sum += Checked(x - i);
        if (sum < 0)
            Fail();
        return sum;
    }
}

static class HiddenFinally
{
    [MethodImpl(AggressiveInlining)]
    static int SumList(List<int> items)
    {
        int sum = 0;
        foreach (int item in items)
            sum += item;
        return sum;
    }

    [MethodImpl(AggressiveInlining)]
    static int SumArray(int[] items)
    {
        int sum = 0;
        foreach (int item in items)
            sum += item;
        return sum;
    }

    [MethodImpl(NoInlining)]
    public static int Run(List<int> list, int[] array) => SumList(list) + SumArray(array);
}

static class Catching
{
    [MethodImpl(AggressiveInlining)]
    public static int Divide(int x)
    {
        try { return 100 / x; } catch (DivideByZeroException) { return 0; }
    }

    [MethodImpl(NoInlining)]
    public static int Run(int x) => Divide(x) + 1;
}

static class Cached
{
    [MethodImpl(NoInlining)]
    public static int Run(int x) => Catching.Divide(x) + 2;
}

static class TwoLimits
{
    static int Mix(int x)
    {
        x = (x * 1001 ^ x >> 3) + (x * 1002 ^ x >> 4) + (x * 1003 ^ x >> 5) + (x * 1004 ^ x >> 6);
        x = (x * 1005 ^ x >> 3) + (x * 1006 ^ x >> 4) + (x * 1007 ^ x >> 5) + (x * 1008 ^ x >> 6);
        return (x * 1009 ^ x >> 3) + (x * 1010 ^ x >> 4) + (x * 1011 ^ x >> 5) + (x * 1012 ^ x >> 6);
    }

    [MethodImpl(NoInlining)]
    public static int Run(int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum += Mix(i);
        return sum;
    }
}

static class PerCall
{
    static int factor = 3;

    static int Scale(int x) => (x * factor + 5) * (x - 7) + x * x;

    [MethodImpl(NoInlining)]
    public static int Run(int count)
    {
        int sum = Scale(count);
        for (int i = 0; i < count; i++)
            sum += Scale(i);
        return sum;
    }
}

interface IStep
{
    int Next(int x);
}

class OpenStep : IStep
{
    public virtual int Next(int x) => x + 1;
}

sealed class SealedStep : OpenStep
{
    public override int Next(int x) => x + 2;
}

struct ValueStep : IStep
{
    public int Next(int x) => x + 3;
}

static class Guarded
{
    [MethodImpl(NoInlining)]
    public static int Run(IStep any, SealedStep known) => any.Next(1) + known.Next(2);
}

static class Generic
{
    [MethodImpl(NoInlining)]
    public static int Run<T>(T step) where T : IStep => step.Next(1) + 1;
}

static class Budget
{
    [MethodImpl(AggressiveInlining)]
    static int A(int x)
    {
        x = (x * 1001 ^ x >> 3) + (x * 1002 ^ x >> 4) + (x * 1003 ^ x >> 5) + (x * 1004 ^ x >> 6);
        x = (x * 1005 ^ x >> 3) + (x * 1006 ^ x >> 4) + (x * 1007 ^ x >> 5) + (x * 1008 ^ x >> 6);
        return (x * 1009 ^ x >> 3) + (x * 1010 ^ x >> 4) + (x * 1011 ^ x >> 5) + (x * 1012 ^ x >> 6);
    }

    static int B(int x) => A(A(x));

    static int C(int x) => B(B(x));

    static int D(int x) => C(C(x));

    static int E(int x) => D(D(x));

    static int F(int x) => E(E(x));

    [MethodImpl(NoInlining)]
    public static int Run(int x) => F(x) + 1;
}

static class StackAllocation
{
    [MethodImpl(AggressiveInlining)]
    static unsafe int Small(int x)
    {
        int* items = stackalloc int[8];
        items[x & 7] = x;
        return items[1];
    }

    [MethodImpl(AggressiveInlining)]
    static unsafe int Large(int x)
    {
        int* items = stackalloc int[9];
        items[x & 7] = x;
        return items[1];
    }

    [MethodImpl(NoInlining)]
    public static int Run(int x) => Small(x) + Large(x);
}

static class Program
{
    static void Main(string[] arguments)
    {
        Throwing.Run(3);
        HiddenFinally.Run(new List<int> { 1 }, new[] { 1 });
        Catching.Run(1);
        Cached.Run(1);
        TwoLimits.Run(3);
        PerCall.Run(3);
        Guarded.Run(new OpenStep(), new SealedStep());
        Generic.Run(new ValueStep());
        Generic.Run(new OpenStep());
        Budget.Run(1);
        StackAllocation.Run(1);
        if (arguments.Length > 0)
            StayHot();
    }

    // From a line of input until the input closes.
    static void StayHot()
    {
        Console.ReadLine();
        var input = Task.Run(Console.In.ReadToEnd);
        while (!input.IsCompleted)
        {
            for (int i = 0; i < 50; i++)
            {
                TwoLimits.Run(100);
                Guarded.Run(new OpenStep(), new SealedStep());
            }
            Thread.Sleep(20);
        }
    }
}
