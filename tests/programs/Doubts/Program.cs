// Calls whose verdicts are easy to give to the wrong call. It runs until the JIT has optimised them.
// In each pair the first call never runs, so the JIT guesses the target of only the second.
using System;
using System.Runtime.CompilerServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

class Order { }
class Invoice { }

interface IPriced { int Price(); }
interface IRented : IPriced { }
interface IHandler<T> { int Handle(T message); }

sealed class Book : IPriced { public int Price() => 12; }
sealed class InvoiceHandler : IHandler<Invoice> { public int Handle(Invoice message) => 3; }

static class Pairs
{
    public static volatile bool Never = false;

    [MethodImpl(NoInlining)]
    public static int Alike(IPriced idle, IPriced busy)
    {
        int sum = Never ? idle.Price() : 0;
        return sum + busy.Price();
    }

    [MethodImpl(NoInlining)]
    public static int AlikeDelegates(Func<Invoice, int> idle, Func<Invoice, int> busy)
    {
        int sum = Never ? idle(null) : 0;
        return sum + busy(null);
    }

    [MethodImpl(NoInlining)]
    public static int ByInterface(IRented idle, IPriced busy)
    {
        int sum = Never ? idle.Price() : 0; // expect: -IPriced.Price()
        return sum + busy.Price(); // expect: ?Book.Price()
    }

    [MethodImpl(NoInlining)]
    public static int ByTypeArgument(IHandler<Order> idle, IHandler<Invoice> busy)
    {
        int sum = Never ? idle.Handle(null) : 0; // expect: -IHandler<T>.Handle(T)
        return sum + busy.Handle(null); // expect: ?InvoiceHandler.Handle(Invoice)
    }

    [MethodImpl(NoInlining)]
    public static int ByParameter(Func<Order, int> idle, Func<Invoice, int> busy)
    {
        int sum = Never ? idle(null) : 0; // expect: -Invoke
        return sum + busy(null); // expect: ?lambda
    }

    [MethodImpl(NoInlining)]
    public static bool ByResult(Func<Order> idle, Func<Invoice> busy)
    {
        if (Never) idle(); // expect: -Invoke
        return busy() == null; // expect: ?lambda
    }
}

// Each is called once, so only on-stack replacement optimises it.
static class Loops
{
    const int Long = 200_000;

    static int Before(int x) => Nested(x) + Caught(x);
    static int Nested(int x) => x * 5;
    static int Inside(int x) => x & 7;
    static int Early(int x) => x | 1;
    static int After(int x) => x - 1;
    static int Caught(int x) { try { return checked(x * x); } catch (OverflowException) { return 0; } }

    [MethodImpl(NoInlining)]
    public static int One(int x)
    {
        x = Before(x) + Caught(x);
        for (int i = 0; i < Long; i++)
            x += Inside(i);
        return After(x) + 1;
    }

    [MethodImpl(NoInlining)]
    public static int Two(int x)
    {
        for (int i = 0; i < x; i++)
            x -= Early(i) + Caught(i);
        for (int i = 0; i < Long; i++)
            x += Inside(i) + Caught(i & 1);
        return x;
    }

    [MethodImpl(NoInlining)]
    public static int WithinTry(int x)
    {
        try
        {
            x = Early(x);
            for (int i = 0; i < Long; i++)
                x += Inside(i);
        }
        finally
        {
            x = After(x);
        }
        return x;
    }
}

static unsafe class Pointers
{
    public static int Triple(int x) => x * 3;

    [MethodImpl(NoInlining | AggressiveOptimization)]
    public static int Apply(delegate*<int, int> function) => function(2) + 1;
}

static class Program
{
    const int PairCount = 6;

    static void Main()
    {
        Console.WriteLine(Loops.One(1) + Loops.Two(3) + Loops.WithinTry(1));
        unsafe { Pointers.Apply(&Pointers.Triple); }

        Func<Invoice, int> count = invoice => 2;
        Func<Invoice> none = () => null;
        using var listener = new Optimised("Pairs");
        while (listener.Count < PairCount)
        {
            for (int i = 0; i < 50; i++)
            {
                Pairs.Alike(null, new Book());
                Pairs.AlikeDelegates(null, count);
                Pairs.ByInterface(null, new Book());
                Pairs.ByTypeArgument(null, new InvoiceHandler());
                Pairs.ByParameter(null, count);
                Pairs.ByResult(null, none);
            }
            Thread.Sleep(10);
        }
    }
}
