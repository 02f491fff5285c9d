// What the samples call. Nothing here is ever run.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Marks;

public struct Money(int cents)
{
    public int Cents { get; set; } = cents;
    public static Money Zero => new(0);
    public Money Times(int count) => new(Cents * count);
    public static Money operator +(Money a, Money b) => new(a.Cents + b.Cents);
    public static Money operator checked +(Money a, Money b) => new(checked(a.Cents + b.Cents));
    public static Money operator -(Money a, Money b) => a + -b;
    public static Money operator -(Money a) => new(-a.Cents);
    public static Money operator *(Money a, int b) => a.Times(b);
    public static Money operator >>(Money a, int b) => new(a.Cents >> b);
    public static Money operator >>>(Money a, int b) => new(a.Cents >>> b);
    public static Money operator <<(Money a, int b) => new(a.Cents << b);
    public static Money operator ++(Money a) => a + new Money(1);
    public static bool operator !(Money a) => a.Cents == 0;
    public static bool operator <(Money a, Money b) => a.Cents < b.Cents;
    public static bool operator >(Money a, Money b) => b < a;
    public static bool operator ==(Money a, Money b) => a.Cents == b.Cents;
    public static bool operator !=(Money a, Money b) => !(a == b);
    public static implicit operator Money(int cents) => new(cents);
    public static explicit operator int(Money money) => money.Cents;
    public void Deconstruct(out int whole, out int part) => (whole, part) = (Cents / 100, Cents % 100);
}

public class Node
{
    public int Size;
    public int[] Cells = [];
    public Node Left { get; set; }
    public Node Right { get; init; }
    public int Count { get; set; }
    public int Length => Cells.Length;
    public string Name { get => field ?? Describe(); set => field = value.Trim(); }
    public Money Price { get; set; }
    public List<int> Items { get; } = new();
    public ref int First => ref Cells[0];
    public Func<int, int> Step { get; set; }
    public event Action Changed;
    public int this[string key] { get => key.Length; set => Size = value; }
    public Node Next(int steps = 1, int more = 0) => Left;
    public Task<int> LoadAsync(int key) => Task.FromResult(key);
    public string Describe() => Size.ToString();
    public void Raise() => Changed?.Invoke();
}

public class Leaf : Node
{
    public int Weight { get; set; }
}

public class Total : IEnumerable<int>
{
    int sum;
    public void operator +=(int amount) => sum += amount;
    public void operator ++() => sum++;
    public void Add(int amount) => sum += amount;
    [System.Runtime.CompilerServices.IndexerName("Slot")]
    public int this[int index] { get => sum; set => sum = value; }
    public IEnumerator<int> GetEnumerator() { yield return sum; }
    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
}

public record Point(int X, int Y)
{
    public int Sum { get; } = Math.Abs(X) + Math.Abs(Y);
}

public record Point3(int X, int Y, int Z) : Point(Math.Abs(X), Y);

public class Box(int size)
{
    public Box() : this(Math.Abs(1)) { }
    public int Size => Math.Abs(size);
}

public class Box<T> : Box
{
    public Box() { }
    public Box(T item) : base(item.GetHashCode()) { }
    public Box(int size, T item) { Console.WriteLine(item); }
}

public class Bag;
public class Bag<T>(int size) : Bag
{
    public int Size => size;
}

public partial class Parts
{
    public partial Parts(int size);
    public partial Parts(int size) : this() => Console.WriteLine(size);
    Parts() { }
}

public static class Extensions
{
    extension(Node node)
    {
        public bool IsEmpty => node.Count == 0;
        public int Twice { get => node.Count * 2; set => node.Count = value / 2; }
        public Node Last() => node.Next().Next();
        public static Node Blank => new();
        public static Node operator |(Node a, Node b) => a.Next(b.Count);
    }
}
