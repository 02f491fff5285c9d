// Each "expect" comment lists every decision on its line: + for inlined, - for refused.
using System;
using System.Collections.Generic;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

interface IShape { int Area(); }
interface IStore<T> { T Load(); }

struct Square : IShape { public int Side; public int Area() => Side * Side; }
struct Strip : IShape { public int Length; int IShape.Area() => Length; }
class Animal { public virtual int Legs() => 2; public int Eyes() => 2; }
sealed class Dog : Animal { public override int Legs() => 4; }
class Cell<T> : IStore<T> { public T Value; public T Load() => Value; }

struct Money
{
    public int Cents;
    public int Whole => Cents / 100;
    public int this[int digit] => Cents + digit;
    public static Money operator +(Money a, Money b) => a;
    public static explicit operator int(Money money) => money.Cents;
    public static explicit operator long(Money money) => money.Cents;
}

class Left { public struct Item { public int Value; } }
class Right { public struct Item { public int Value; } }

public static unsafe class Helpers
{
    public static int One(int x) => x + 1;
    public static int Two(int x) => x + 2;
    [MethodImpl(NoInlining)] public static int Never(int x) => x;
    public static int Pick(int x) => x;
    [MethodImpl(NoInlining)] public static int Pick(long x) => (int)x;
    public static int Pick(string x) => 3;
    internal static int Nested(Left.Item item) => item.Value;
    [MethodImpl(NoInlining)] internal static int Nested(Right.Item item) => item.Value;
    public static void ByRef(ref int x) => x++;
    public static void ByOut(out int x) => x = 1;
    public static int ByIn(in int x) => x;
    public static int ByPointer(int* x) => *x;
    public static int ByGrid(int[,] grid) => 1;
    public static int ByFunction(delegate*<int, int> function) => 1;
    public static int ByNativeFunction(delegate* unmanaged[Cdecl]<int, int> function) => 1;
    public static int ByAnyFunction(delegate* unmanaged<int, int> function) => 1;
    public static T Same<T>(T x) => x;

    [MethodImpl(AggressiveInlining)]
    public static int ByType<T>(int x)
    {
        if (typeof(T) == typeof(byte))
            return One(x); // expect: nothing
        if (typeof(T) == typeof(long))
            return One(x) * 2; // expect: +One(int)
        return One(x) * 3; // expect: nothing
    }

    [MethodImpl(AggressiveInlining)]
    public static int ByFlag(bool flag, int x)
    {
        if (flag)
            return Never(x); // expect: nothing
        return Never(x) * 2; // expect: -Never(int)
    }

    // The JIT imports it, and gives up only at the allocation in the caller's loop.
    [MethodImpl(AggressiveInlining)]
    public static int Abandoned(int x)
    {
        x = Never(x); // expect: discarded Never(int)
        int* numbers = stackalloc int[x];
        return numbers[0];
    }
}

static unsafe class Cases
{
    [MethodImpl(NoInlining)]
    public static int Overloads(int x)
    {
        x += Helpers.Pick("text"); // expect: +Pick(string)
        x += Helpers.Pick((long)x); // expect: -Pick(long)
        x += Helpers.Pick(x); // expect: +Pick(int)
        x += Helpers.Nested(default(Right.Item)); // expect: -Nested(Right.Item)
        x += Helpers.Nested(default(Left.Item)); // expect: +Nested(Left.Item)
        return x;
    }

    [MethodImpl(NoInlining)]
    public static long Members(Money money)
    {
        long x = money.Whole; // expect: +get_Whole()
        x += money[1]; // expect: +get_Item(int)
        money += money; // expect: +op_Addition(Money, Money)
        x += (long)money; // expect: +op_Explicit(Money)~long
        x += (int)money; // expect: +op_Explicit(Money)~int
        return x;
    }

    [MethodImpl(NoInlining)]
    public static int Parameters(int x, delegate*<int, int> function)
    {
        Helpers.ByOut(out int y); // expect: +ByOut(out int)
        Helpers.ByRef(ref x); // expect: +ByRef(ref int)
        x += Helpers.ByIn(in y); // expect: +ByIn(in int)
        x += Helpers.ByPointer(&y); // expect: +ByPointer(int*)
        x += Helpers.ByGrid(null); // expect: +ByGrid(int[,])
        x += Helpers.ByFunction(function); // expect: +Helpers.ByFunction
        x += Helpers.ByNativeFunction(null); // expect: +Helpers.ByNativeFunction
        x += Helpers.ByAnyFunction(null); // expect: +Helpers.ByAnyFunction
        return x;
    }

    [MethodImpl(NoInlining)]
    public static int Folded(int x)
    {
        x += Helpers.ByType<long>(x); // expect: +ByType<T>(int)
        x += Helpers.ByFlag(false, x); // expect: +ByFlag(bool, int)
        return x;
    }

    [MethodImpl(NoInlining)]
    public static int Discarded(int x)
    {
        while (x > 100) // Never true, so the callee is not compiled by itself.
            x -= Helpers.Abandoned(x); // expect: -Abandoned(int)
        return x;
    }

    [MethodImpl(NoInlining)]
    public static int Handlers(int x)
    {
        try
        {
            x = Helpers.Never(x); // expect: -Never(int)
        }
        catch (InvalidOperationException)
        {
            x = Helpers.One(x); // expect: -One(int)
        }
        return Helpers.One(x) + 1; // expect: +One(int)
    }

    [MethodImpl(NoInlining)]
    public static int Dispatch(Animal animal, Dog dog, IShape shape, Func<int> function)
    {
        int x = animal.Legs(); // expect: -Animal.Legs()
        x += dog.Legs(); // expect: +Dog.Legs()
        x += animal.Legs(); // expect: -Animal.Legs()
        x += dog.Eyes(); // expect: +Animal.Eyes()
        x += shape.Area(); // expect: -IShape.Area()
        x += function(); // expect: -Func<TResult>.Invoke()
        return x;
    }

    [MethodImpl(NoInlining)]
    public static int Constrained<TFirst, TSecond>(TFirst first, TSecond second)
        where TFirst : IShape where TSecond : IShape
    {
        int x = first.Area(); // expect: +Square.Area()
        x += second.Area(); // expect: +Strip.IShape.Area()
        return x;
    }

    [MethodImpl(NoInlining)]
    public static T Shared<T>(Cell<T> cell, IStore<T> store)
    {
        cell.Value = store.Load(); // expect: -IStore<T>.Load()
        cell.Value = Helpers.Same(cell.Value); // expect: +Same<T>(T)
        return cell.Value;
    }

    // The class shows only once Adopt is inlined. From .NET 10 on, the JIT then decides again.
    [MethodImpl(NoInlining)]
    public static int KnownLate() => Adopt().Legs() + 1;
    static Animal Adopt() => new Dog();

    // List<T> is named in System.Collections, and forwarded from there.
    [MethodImpl(NoInlining)]
    public static int Forwarded(List<int> list)
    {
        return list.Count + 1; // expect: +System.Collections.Generic.List<T>.get_Count()
    }

    [MethodImpl(NoInlining)]
    public static int Generated(int x)
    {
        Func<int, int> lambda = y =>
            Helpers.Two(y); // expect: +Two(int)
        return lambda(x) + Local(x);

        [MethodImpl(NoInlining)]
        static int Local(int y) =>
            Helpers.One(y); // expect: +One(int)
    }
}

static class Program
{
    static IEnumerable<int> Iterator(int x)
    {
        yield return Helpers.One(x); // expect: +One(int)
        yield return Helpers.Never(x); // expect: -Never(int)
    }

    static async Task<int> Later(int x)
    {
        x = Helpers.Two(x); // expect: +Two(int)
        await Task.Yield();
        x = Helpers.Never(x); // expect: -Never(int)
        return x;
    }

    static unsafe void Main(string[] args)
    {
        int x = args.Length;
        Cases.Overloads(x);
        Cases.Members(default);
        Cases.Parameters(x, &Helpers.One);
        Cases.Folded(x);
        Cases.Discarded(x);
        Cases.Handlers(x);
        Cases.Dispatch(new Animal(), new Dog(), new Square(), () => 1);
        Cases.Constrained(new Square(), new Strip());
        Cases.Shared(new Cell<string>(), new Cell<string>());
        Cases.Forwarded(new List<int>());
        Cases.KnownLate();
        Cases.Generated(x);
        foreach (int number in Iterator(x)) { }
        Later(x).Wait();

        // A method with no IL on disk.
        var parameter = Expression.Parameter(typeof(int));
        var call = Expression.Call(typeof(Helpers).GetMethod("Two"), parameter);
        Expression.Lambda<Func<int, int>>(call, parameter).Compile()(x);
    }
}
