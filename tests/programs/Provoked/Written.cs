// Each method of Written makes a call that some runtime refuses for the reason in its name.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace System.Security
{
    // The compiler knows this name, and marks the method as one that looks for its caller.
    class DynamicSecurityMethodAttribute : Attribute;
}

public interface IShape
{
    int Area();
    int Scaled<T>();
}

public struct Pair
{
    public object First, Second;
}

public class Box
{
    public int Value;
    public int Read() => Value;
}

class Shared<T>
{
    public static int Count;
    [MethodImpl(AggressiveInlining)] public int Load() => Count;
    [MethodImpl(AggressiveInlining)] public void Store() => Count = 1;
    [MethodImpl(AggressiveInlining)] public static object Make() => new T[1];
    [MethodImpl(AggressiveInlining)] public object Nested() => Shared<T[]>.Make();
    [MethodImpl(AggressiveInlining)] public static int Dispatch(IComparable<T> item) => item.CompareTo(default);

    public static int LoadRoot(Shared<T> item) => item.Load();
    public static void StoreRoot(Shared<T> item) => item.Store();
    public static object LookupRoot(Shared<T> item) => item.Nested();
    public static int DispatchRoot(IComparable<T[]> item) => Shared<T[]>.Dispatch(item);
    public static int InitRoot() => Precise<T>.Get();
}

class Precise<T>
{
    static Precise() => Console.Write("");
    public static int Get() => 1;
}

static unsafe class Callees
{
    [ThreadStatic] static Pair pair;

    [MethodImpl(NoInlining)] public static int Opaque(int x) => x;

    public static int Large(int x) =>
        Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x)
        + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x)
        + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x);

    public static int Costly(int x) =>
        Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x) + Opaque(x);

    public static bool Branchy(int a, int b, Span<int> items) =>
        a > b && a > 1 && b > 2 && a != 3 && b != 4 && a != 5 && b != 6 && a != 7 && items.Length > 0;

    [MethodImpl(AggressiveInlining)]
    public static int Catches(int x)
    {
        try { return Opaque(x); }
        catch (FormatException) { return 0; }
    }

    public static void Throws() => throw new InvalidOperationException();
    [MethodImpl(AggressiveInlining)] public static int ThrowsForValue() => throw null;
    [MethodImpl(Synchronized)] public static int Locked() => 1;

    // A refusal is remembered for each instantiation.
    [MethodImpl(AggressiveInlining)]
    public static int Allocates<TCopy>(int size) where TCopy : struct
    {
        byte* bytes = stackalloc byte[size];
        return bytes[0];
    }

    [MethodImpl(AggressiveInlining)]
    public static int Pins(int[] items)
    {
        fixed (int* first = items)
            return *first;
    }

    public static Type FindsType() => Type.GetType("System.Int32");
    [System.Security.DynamicSecurityMethod] public static int WantsItsCaller() => 1;
    public static int First(int[] items) => items[0];
    public static object ReadsStaticStruct() => Unpack(pair);
    static object Unpack(Pair value) => value.First;
    public static int CallsGenericVirtual(IShape shape) => shape.Scaled<string>();
    public static int TakesReference(TypedReference reference) => 1;
    public static ref string FindsCell(string[,,,] grid) => ref grid[0, 0, 0, 0];
    public static int Variable(int first, __arglist) => first;
    public static int CallsVariable() => Variable(1, __arglist(2));
    public static int Small(int x) => x + 1;
    [MethodImpl(AggressiveInlining)] public static int Recurses(int x) => x > 0 ? Recurses(x - 1) + 1 : 0;
    public static Memory<int> Wraps(int[] items) => new(items);

    [DllImport("libc")] public static extern int getpid();
    [DllImport("libc")] public static extern int getppid();
}

public static unsafe class Written
{
    public static int TooManyBytes(int x) => Callees.Large(x);
    public static int Unprofitable(int x) => Callees.Costly(x);
    public static int Handler(int x) => Callees.Catches(x);
    public static int Marked(int x) => Callees.Opaque(x);
    public static void DoesNotReturn() => Callees.Throws();
    public static int NoReturnOpcode() => Callees.ThrowsForValue();
    public static int IsSynchronized() => Callees.Locked();
    public static int LocallocLarge() => Callees.Allocates<byte>(33);
    public static int LocallocUnknown(int size) => Callees.Allocates<short>(size);

    public static void LocallocInLoop(int count)
    {
        while (count > 0)
            count -= Callees.Allocates<int>(8);
    }

    public static void TooManyBlocks(int a, int b, Span<int> items)
    {
        while (Callees.Branchy(a, b, items))
            a++;
    }

    public static int Delegate(Func<int> target) => target();
    public static int Interface(IShape shape) => shape.Area();
    public static int Pointer(delegate*<int> target) => target();
    public static int GenericVirtual(IShape shape) => Callees.CallsGenericVirtual(shape);
    public static int Native() => Callees.getpid();
    public static Type CrawlMark() => Callees.FindsType();
    public static int SecurityObject() => Callees.WantsItsCaller();
    public static int NullArray() => Callees.First(null);
    public static int NullThis() => ((Box)null).Read();
    public static object StaticStruct() => Callees.ReadsStaticStruct();
    public static int MakeRef(int x) => Callees.TakesReference(__makeref(x));
    public static string ArrayMethod(string[,,,] grid) => Callees.FindsCell(grid);
    public static int ArrayAccessor(int[,,,] grid) => grid[0, 0, 0, 0];
    public static int Debuggable(int x) => Unoptimised.Small(x);
    public static int Varargs() => Callees.CallsVariable();
    public static int Recursive(int x) => Callees.Recurses(x) + 1;
    public static int RecursiveTail(int x) => x > 0 ? RecursiveTail(x - 1) : 0;

    public static int InCatch(int x)
    {
        try { return Callees.Opaque(x); }
        catch (FormatException) { return Callees.Small(x); }
    }

    public static int InFilter(int x)
    {
        try { return Callees.Opaque(x); }
        catch (FormatException) when (Callees.Small(x) > 0) { return 0; }
    }

    public static int PinnedInTry(int[] items)
    {
        try { return Callees.Pins(items); }
        catch (FormatException) { return 0; }
    }

    public static int NativeInTry()
    {
        try { return Callees.Opaque(1) + Callees.getppid(); }
        catch (FormatException) { return 0; }
    }

    // This one is run. Tiering optimises it in mid-loop, with a profile.
    internal static void RareStruct(int count)
    {
        for (int i = 0; i < count; i++)
            if (i < 0)
                Callees.Wraps(null);
    }
}
