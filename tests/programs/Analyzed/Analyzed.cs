// For `analyze` and `--asm`. Whatever runs says so.
using System;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Shop;

static class Parts
{
    public static int Small(int value) => value + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Never(int value) => value * 3;

    public static int Catches(int value)
    {
        try { return 100 / value; }
        catch (DivideByZeroException) { return 0; }
    }
}

static class Log
{
    public static int Announce(string what)
    {
        Console.WriteLine($"RAN {what}");
        return 1;
    }

    [ModuleInitializer]
    internal static void Initialise() => Announce("module initialiser");
}

class Cart
{
    static readonly int Rate = Log.Announce("static constructor");
    int count;

    static Cart() { }
    public Cart(int count) => this.count = Parts.Small(count);

    public int Count { get => Parts.Small(count); set => count = Parts.Never(value); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Total(int price)
    {
        int sum = Parts.Small(price);
        sum += Parts.Never(sum);
        return sum + Parts.Catches(count);
    }

    public long Total(long price) => price * Rate * 12345;

    public virtual int Overridable() => Parts.Small(count);

    public Func<int, int> Pricer(int extra) => price => Parts.Never(price) + extra;

    public async Task<int> LoadAsync()
    {
        await Task.Yield();
        return Parts.Never(count);
    }

    public IEnumerable<int> Prices() { yield return Parts.Small(count); }

    static void Main(string[] rounds)
    {
        Log.Announce("Main");
        var cart = new Cart(1);
        for (int round = 0; round < int.Parse(rounds[0]); round++)
        {
            cart.Total(round);
            System.Threading.Thread.Sleep(1);
        }
    }
}

interface IVisitor<TResult> { TResult Visit(int node); }
interface IUnimplemented { void Run(); }

struct NameVisitor : IVisitor<string>
{
    public string Visit(int node) => "node";
}

struct Ascending<T> : IComparer<T> where T : IComparable<T>
{
    public int Compare(T a, T b) => a.CompareTo(b);
}

interface IVector<TSelf, TItem> where TSelf : IVector<TSelf, TItem> { TItem First { get; } }

struct Pair<T> : IVector<Pair<T>, T>
{
    public T First => default;
}

class Box<T>
{
    public T Value;
    public bool Holds(T other) => EqualityComparer<T>.Default.Equals(Value, other);
}

static class Generic
{
    public static T Create<T>() where T : class, new() => new T();
    public static string Name<T>(T value) where T : struct, Enum => value.ToString();
    public static int Order<T>(T a, T b) where T : IComparable<T> => a.CompareTo(b);
    public static void Close<T>(T stream) where T : System.IO.Stream => stream.Close();
    public static int Size<T, TList>(TList list) where TList : IList<T> => list.Count;
    public static TResult Walk<TVisitor, TResult>(TVisitor visitor)
        where TVisitor : struct, IVisitor<TResult> => visitor.Visit(1);
    public static int Sort<T, TOrder>(T a, T b, TOrder order)
        where TOrder : struct, IComparer<T> => order.Compare(a, b);
    public static byte Head<T>(T vector) where T : struct, IVector<T, byte> => vector.First;
    public static void Impossible<T>(T value) where T : struct, IUnimplemented => value.Run();
#if GENERIC_MATH
    public static T Root<T>(T value) where T : IRootFunctions<T> => T.Sqrt(value);
#endif
}
