// One construct of C# 14 after another, many of them chosen to mislead.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Linq.Expressions;
using System.Text;
using System.Threading.Tasks;
using Table = System.Collections.Generic.Dictionary<string, int>;

namespace Marks;

public class Samples
{
    const int Limit = 3;
    static readonly Table Known = new() { ["a"] = F(1), ["b"] = F(2) }, Others = new Table();
    readonly Func<int, Func<int, int>> curried = a => b => F(a) + F(b);
    int Level { get; set; } = F(F(3));

    static int F(int value) => value;
    static T Id<T>(T value) => value;
    static int Many(params ReadOnlySpan<int> values) => values.Length;
    static void Use(object first, object second = null) { }

    int Indexers(Node config, int[] arr, Span<int> span, List<int> list, int[,] grid, Total total, int i)
    {
        int a = config["retries"] + arr[0];
        a += arr[0] + config["retries"] + arr[1];
        span[i] = arr[i];
        arr[i] = span[i];
        span[i] = span[i] + 1;
        span[i] += arr[i];
        list[i] = arr[i];
        list[i] = list[i + 1];
        list[list[0]] += list[arr[1]];
        list[i]++;
        grid[i, 0] = list[grid[0, i]];
        total[1] = total[2] + arr[total[3]];
        return a + config.Cells[config[config.Name]] + config.Items[0];
    }

    int Ranges(string text, int[] arr, List<int> list, Span<int> span, Node node)
    {
        int a = text[^1] + arr.Length;
        a += arr.Length + text[^1];
        a += text[1..].Length + arr.Length;
        a += list[^1] + list.Count + list[list.Count - 1];
        a += span[1..^1].Length + span.Slice(1).Length + arr[1..].Length;
        a += arr.Length + node.Length + node.Cells.Length + text.Length;
        Use(text[a..], arr.Length);
        return a + text[..text.Length].Substring(1)[0];
    }

    int Chains(List<int> values, int x, bool yes)
    {
        var text = new StringBuilder().Append("a").Append(yes ? "yes" : "no").Append(x).ToString();
        return text.Length + values
            .Where(v => F(v) > 0)
            .Select(static (int v) => v * F(2))
            .Where(delegate (int v) { return F(v) < 99; })
            .Select(F)
            .Count() + values.Count;
    }

    int Conditionals(bool c, int n, Node node, Node other)
    {
        int a = c ? F(1) : F(2);
        a += !c ? F(n) : F(n);
        a += F(0) > 0 ? F(1) : n < F(2) ? F(3) : F(4);
        a += (c ? node : other).Count + (c ? node.Count : other.Count);
        a += node?.Left?.Count ?? other?.Count ?? F(node.Count);
        a += c && node.Count > 0 || !(other.Count > 0 && node.Count < F(9)) ? 1 : 0;
        a += Limit > 2 ? F(5) : F(6);
        a += node != null ? node.Count : throw new ArgumentNullException(nameof(node.Count));
        if (c ? node.IsEmpty : other.IsEmpty)
            a += c ? new[] { F(1) }[0] : node?.Items?[0] ?? 0;
        while (F(a) < n && F(n) > a)
            a++;
        for (int i = F(0), j = F(1); i < node.Count; i += F(1), node.Count--)
            a += j;
        do
            a--;
        while (node.Next(a).Count > 0);
        return c ? node.Left is Leaf ? F(7) : F(7) : F(7);
    }

    void Assignments(Node a, Node b, Total total, Action handler)
    {
        a.Count = b.Count = a.Left.Count;
        a.Count += b.Count;
        Level = Level + 1;
        Level++;
        --a.Count;
        a.Left ??= b.Left;
        a?.Count = F(b.Count);
        a?.Left?.Count += b.Count;
        a?["key"] = b["key"];
        a.First = b.First;
        a.First += a.Size;
        (a.Count, b.Count) = (b.Count, a.Count);
        (a["x"], a.Left.Name) = (F(1), b.Name);
        var (whole, part) = a.Price;
        (int x, int y) = (F(whole), F(part));
        a.Changed += handler;
        b.Changed -= () => a.Raise();
        a.Twice += b.Twice + x + y;
        total += F(1);
        total++;
        Use(Node.Blank.Last() | a, a.IsEmpty);
    }

    Money Operators(Money a, Money b, Money? maybe, int n, string s, decimal d, Type type)
    {
        var sum = a + (b + a) + -b - a * (n + 1) * 2;
        sum += n + n + a;
        sum = checked(sum + b) >> 1 >>> 2 << 3;
        sum >>= 1;
        sum++;
        if (a < b == b > a || !a || a != b && n != 0)
            sum = (Money)n + (int)a + n;
        if (n == 1 || s == "a" || s == null || s != a.ToString() || type == typeof(int))
            d = (int)d + (decimal)n * d - (long)n;
        if (s is "a" || n == 2)
            d = (short)n;
        maybe = maybe + a ?? maybe.Value;
        n = maybe.HasValue && maybe > a ? maybe.GetValueOrDefault().Cents : (maybe ?? b).Cents;
        return d > 1 ? (Money)maybe : maybe.Value + sum;
    }

    void Construction(int n, Node node)
    {
        Money? wrapped = new(n);
        Money plain = new Money(F(n)), blank = new();
        Use(new Node { Count = node.Count, Left = new() { Count = F(1), Left = new Leaf() }, Items = { F(2) } });
        Use(new Node { ["a"] = node["a"], Left = { Count = node.Left.Count }, Size = node.Size });
        Use(new { node.Name, Count = node.Count }, new Point(1, 2) with { X = node.Count });
        Use(new Total { 1, F(2) }, new Dictionary<int, Node> { { F(1), new Node() }, { 2, new() } });
        Use(new List<List<int>> { new List<int>(), new(n), new() { n } }, new string('a', n));
        Use(Id<List<int>>([n, F(n)]), Id<List<int>>(new(n)));
        Use(Id<(int, Money)>((n, new(1))), Id<Func<int>>(() => n));
        Use(new Action(node.Raise), new global::Marks.Box<Node>(node));
        Use(new Node[] { new(), new Node() }, new int[F(n)][]);
        int[] all = [.. node.Items, node.Items.Count, .. Enumerable.Range(0, F(n))];
        Span<int> few = stackalloc int[] { F(1), F(2) };
        Use(wrapped, Many(plain.Cents, blank.Cents, few[0], all[0]) + Many(all));
    }

    unsafe int Delegates(Func<int, int> next, Func<int, int>[] steps, Node node, delegate*<int, int> raw)
    {
        int a = F(next(1)) + next(F(2)) + next.Invoke(3) + (next?.Invoke(4) ?? 0);
        a += node.Step(node.Step(a)) + steps[0](a) + curried(1)(2) + raw(F(a));
        a += Local(1) + Local(Local(2)) + node.Next(more: F(1), steps: F(2)).Count;
        fixed (int* cell = &node.First)
            a += *cell * F(cell[0]);
        int.TryParse(node.Name, out var parsed);
        TryIt tryIt = (text, out result) => int.TryParse(text.Trim(), out result);
        return tryIt(node.Name, out int result) ? result : parsed + a;

        int Local(int value) => F(value) + a;
    }

    delegate bool TryIt(string text, out int result);

    string Strings(Node node, int n, char c, object o)
    {
        var text = "a" + n + node.Count.ToString() + o + n.ToString();
        text += node.Name + c.ToString() + n;
        text += $"{F(1),3:F1} F(2) {node.Name}{(n > 0 ? F(3) : F(4))} {{F(5)}} {$"{F(6)}"}";
        text += $$"""{F(1)} {{F(2)}} "{{node["k"]}}" """ + @"F("")" + '"' + /* F(3) */ F(4);
        text += string.Concat(text + "x", nameof(List<>)) + string.Format("{0}", $"{o}");
        return $"{text.ToString()}{n}".ToString() + "😀é" + @F(5) + "u"u8.Length;
    }

    int Patterns(object o, Node node, int[] arr, List<int> list, string s)
    {
        int a = o is Node { Count: > 3, Left.Count: var below } ? below : node.Count;
        a += node is { Left: { Name: "a" } or null, Right: not null } && node.Count > 0 ? 1 : 0;
        a += node is { Count: 1 } or { Count: 2 } ? F(1) : 0;
        a += arr is { Length: 2 } && s.Length > 1 ? 1 : 0;
        a += arr[0] > 0 && list is [1, .., var last] ? last + arr.Length : list.Count;
        a += node.Price is (1, 2) || node.Price is { Cents: 0 } ? 1 : 0;
        a += s switch { "one" => F(1), "two" or "three" => F(2), { Length: > 9 } => F(3), _ => s.Length };
        a += F(a) + o switch
        {
            Leaf { Weight: > 0 } leaf when F(leaf.Count) > 0 => leaf.Weight,
            Node { Count: 1 } => F(1),
            Node { Count: 2, Length: 0 } => node switch { { IsEmpty: true } => F(2), _ => F(3) },
            _ => throw new InvalidOperationException(),
        } + F(4);
        switch (Id(o))
        {
            case Samples { Level: > 3 }:
                return F(1);
            case Leaf { Weight: 1, Left.Name.Length: 2 } leaf when leaf.Count > 0:
                switch (node)
                {
                    case { Price.Cents: 1 }: return node.Count;
                }
                break;
            case string { Length: 0 } or "none":
                return s.Length;
        }
        return o as Node is { } found ? found.Count : a;
    }

    async Task<int> Awaits(Node node, bool c, Stream stream, IAsyncEnumerable<Node> nodes)
    {
        int a = F(await node.LoadAsync(F(1))) + F(await node.LoadAsync(2).ConfigureAwait(false));
        node.Count += await node.LoadAsync(node.Count);
        a += c ? await node.LoadAsync(1) : F(2);
        a += c ? await node.LoadAsync(a) : await node.LoadAsync(a);
        a += node.LoadAsync(1).GetAwaiter().GetResult() + await node.LoadAsync(3);
        await using (var copy = new MemoryStream(F(1)))
            await stream.CopyToAsync(copy);
        await foreach (var each in Id(nodes))
            a += each.Count;
        return await Task.Run(async () => await node.LoadAsync(F(a)));
    }

    IEnumerable<int> Statements(Node node, List<Node> nodes, object gate)
    {
        foreach (var each in nodes.Where(n => n.Count > 0))
            yield return F(each.Count);
        foreach (var (key, value) in Id(Known))
            Use(key.Length, value);
        using var reader = new StringReader(node.Name);
        using (var other = new StringReader(reader.ReadLine()))
            lock (Id(gate))
                Use(other.Read());
        try
        {
            node.Raise();
        }
        catch (Exception error) when (error.Message.Length > F(1))
        {
            throw new InvalidOperationException(error.Message, error);
        }
        Expression<Func<Node, int>> tree = n => n.Next(1, 2).Count + new Node().Count;
        var query = from each in Id(nodes).Where(n => n.Count > 1)
                    join cell in Id(node.Items) on each.Count equals F(cell)
                    where F(each.Count) > cell
                    orderby each.Name descending
                    select each.Next();
        yield return (from n in node.Items select F(n)).Select(n => n).Count() + query.Count();
#if NEVER
        yield return F(1);
#endif
        yield return F(1)
#if NEVER
            + F(2)
#else
            + F(3)
#endif
            ;
    }
}
