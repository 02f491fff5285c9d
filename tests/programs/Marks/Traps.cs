// Calls that the compiler adds or moves, beside names that could be taken for them.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Marks;

enum Field { Length, Count, Value, Step, First, Left }

struct Blank { public int Size; }

class Optional(string name = null)
{
    public string Name => name;
}

class Derived : Optional
{
    readonly Optional twin = new Optional();
    readonly Blank blank = new();
    public int Size => blank.Size + twin.Name.Length;
}

class Traps : Node
{
    const int Value = 2;

    static int F(int value) => value;
    static int G(Field field) => (int)field;
    static void Use(object first, object second = null) { }

    int Constants(string text, int? maybe, List<int> list, object o)
    {
        int a = text[(int)Field.Length..].Length + text[^(int)Field.Length];
        a += (int)maybe + Value;
        a += Step((int)Field.Step);
        First = (int)Field.First;
        Use((int[])[.. list, (int)Field.Count]);
        Use((Money)o + 1, G(Field.Left) + Left.Count);
        Count = Count;
        return a + Count + G(Field.Count);
    }

    int Coalescing(Node a, Node b, Func<int> make)
    {
        int n = a?.Count ?? b.Count;
        n += a?.Count ?? Count;
        n += (a?.Name ?? b.Name).Length + (a?.Name ?? Name).Length;
        n += a?.Left.Count ?? b?.Left.Count ?? Left.Count;
        n += (a?.Count ?? F(1)) + (b?.Count ?? F(2)) + (a?.Length ?? F(3)) + (b?.Length ?? F(4))
            + (Left?.Count ?? F(5)) + (Right?.Count ?? F(6));
        n += a?.Count == b?.Count || a?.Count > b.Count || a?.Count + b.Count > Count ? 1 : 0;
        return make?.Invoke() ?? make();
    }

    unsafe void WithoutCode<T>(Span<int> span, int* raw, List<int> list) where T : struct
    {
        span[0] = raw[1];
        raw[0] = span[1] + raw[2] + list[3];
        T? made = new T();
        Blank? blank = new();
        Use(made ?? new(), blank);
        Use(new Blank { Size = F(1) }, 1.5m);
        List<Blank> blanks = [new()];
        List<Node> nodes = [new(), new Node()];
        Use(blanks, nodes);
    }

    int FirstInMethod(Node a, Node b)
    {
        switch (a)
        {
            case { Count: 1, Length: 2 }:
                switch (b)
                {
                    case { Count: 2, Name: null }: return 1;
                }
                return 2;
            case Leaf { Weight: 3 }:
                return 3;
        }
        return a switch
        {
            { Left: null } => b switch { { Left: null } => 4, _ => 5 },
            { Right: null } => b.Next() switch { { Price.Cents: 1 } => 6, _ => 7 },
            { Price.Cents: 2 } => 8,
            _ => 9,
        };
    }

    int Spilled(bool c, object o, Node a, Node b)
    {
        int n = c ? (o is 1 or 2 or "x" ? F(1) : F(1)) : F(1);
        n += c ? a.Count switch { 1 => 2, _ => 3 } : b.Count;
        n += c ? Count switch { 1 => 2, _ => 3 } : Count;
        n += c ? ((List<int>)[.. Items, 1]).Capacity : Items.Capacity;
        n += c ? $"{Count}".Length : Name.Length + Count;
        n += c ? (a.Price is (1, 2) ? Count : 0) : Count;
        return n + (Left, Right) switch { ({ Count: 1 }, { Count: 2 }) => 1, (_, { Count: 3 }) => 2, _ => 0 };
    }

    async Task<int> Later(bool c, Node a)
    {
        int n = c ? Count : await a.LoadAsync(Count);
        n += Left?.Count ?? await Left.LoadAsync(Count);
        switch (await Task.FromResult(a))
        {
            case { Count: > 1 }: return await a.LoadAsync(n);
        }
        return await (c ? a.LoadAsync(1) : a.LoadAsync(2));
    }

    void Moved(Node a, Node b, int x)
    {
        Use(second: a.Count, first: b.Count);
        Use(second: Count, first: Count + x);
        Use((a.Name, b.Name) == (b.Name, "x"), (a.Count, F(1)) != (F(2), b.Count));
        (Count, (a.Count, x)) = (F(1), (F(2), b.Count));
        Use(a.Items.Count() < b.Items.Count, x > Items.Count(n => n > Items.Count));
    }
}
