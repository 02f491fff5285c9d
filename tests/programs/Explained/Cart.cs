// Tests find lines here by their text, and know each verdict from the callee's shape.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Shop;

public interface IDiscount
{
    int Apply(int price);
}

public sealed class Half : IDiscount
{
    public int Apply(int price) => price / 2;
}

public readonly struct Money
{
    public Money(int cents) => Cents = cents;

    public int Cents { get; }

    public static Money operator +(Money a, Money b) => new Money(a.Cents + b.Cents);
}

public class Cart
{
    readonly List<int> prices = new() { 1, 2, 3 };
    readonly object gate = new();

    public int Count { get; set; }

    static int Twice(int x) => x * 2;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Apart(int x) => x + 1;

    static int Guard(int x)
    {
        try { return 100 / x; } catch (DivideByZeroException) { return 0; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Total(int n)
    {
        int sum = Twice(Apart(n)) + Twice(n); // Twice("not a call")
        sum += Guard(sum);
        Count = new Money(sum).Cents
            + "😀 Apart(1) <img src=x onerror=alert(1)>".IndexOf('x') + Apart(sum);
        return sum + (int)Math.Sqrt(sum);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Total(string text) => Guard(text.Length);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Choose(int n) => n > 0 ? Apart(n) : Apart(-n);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Scaled(int factor)
    {
        return Twice(prices.Sum(price => Twice(price) * factor));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public object Sugar()
    {
        int sum = 0;
        foreach (int price in prices)
            sum += price;
        using (var stream = new MemoryStream())
            stream.WriteByte(1);
        lock (gate)
            sum++;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int ByHand()
    {
        var items = prices.GetEnumerator();
        try { return items.MoveNext() ? items.Current : 0; } finally { items.Dispose(); }
    }

    public async Task<int> LoadAsync(int id)
    {
        await Task.Yield();
        return Apart(id);
    }

    public async Task<int> Awaiting(int id)
    {
        int both = Twice(await LoadAsync(id)) + Apart(await LoadAsync(1));
        await using (var file = new MemoryStream())
            Count += (await LoadAsync(both)).CompareTo(2);
        using (var other = new MemoryStream())
            await LoadAsync(3);
        return both;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Switched(Money money)
    {
        using (var last = new MemoryStream())
            return Apart(money switch
            {
                { Cents: > 3 } => Apart(4),
                _ => Twice(5),
            }) + Twice(6);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Partial(int n) => Twice(n switch { 1 => 2, 3 => 4 });

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Folded<T>(int n) => typeof(T) == typeof(byte) ? Twice(n) : n;

    [MethodImpl(MethodImplOptions.NoOptimization | MethodImplOptions.NoInlining)]
    public static int Plain(int n) => Twice(n);

    public int Limit { get; } = Twice(50);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Proven(int price) => ((IDiscount)new Half()).Apply(price);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Discounted(IDiscount discount, int price) => discount.Apply(price);

    public static int Unused(int x) => Twice(x);
}

public static class Program
{
    public static void Main(string[] arguments)
    {
        var cart = new Cart();
        cart.Total(3);
        cart.Total("abc");
        cart.Choose(1);
        cart.Scaled(2);
        cart.Sugar();
        cart.ByHand();
        cart.LoadAsync(1).Wait();
        cart.Awaiting(1).Wait();
        Cart.Proven(10);
        Cart.Switched(default);
        Cart.Partial(1);
        Cart.Folded<int>(Cart.Plain(1));
        Cart.Discounted(new Half(), 10);
        if (arguments.Length > 0)
            Serve(cart);
    }

    // After a line of input, keeps two methods hot until the input closes.
    static void Serve(Cart cart)
    {
        Console.WriteLine("ready");
        Console.ReadLine();
        var input = Task.Run(Console.In.ReadToEnd);
        IDiscount discount = new Half();
        while (!input.IsCompleted)
        {
            for (int i = 0; i < 100; i++)
                Cart.Discounted(discount, cart.Total(i));
            Thread.Sleep(20);
        }
    }
}
