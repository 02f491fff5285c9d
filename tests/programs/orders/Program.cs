// A web service whose inlining depends on its traffic: which branches are hot, which types common.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Logging;

namespace Orders;

record struct Money(long Cents)
{
    public static Money operator +(Money a, Money b) => new(a.Cents + b.Cents);
    public Money Times(int count) => new(Cents * count);
    public Money Percent(int percent) => new(Rounding.HalfUp(Cents * percent, 100));
}

static class Rounding
{
#if PLANTED
    public static long HalfUp(long value, long divisor)
    {
        try { return (value + divisor / 2) / divisor; } catch (DivideByZeroException) { return 0; }
    }
#else
    public static long HalfUp(long value, long divisor) => (value + divisor / 2) / divisor;
#endif
}

record Line(string Sku, int Count, Money Price)
{
    public Money Total => Price.Times(Count);
}

interface IDiscount { Money Apply(Money total); }
class NoDiscount : IDiscount { public Money Apply(Money total) => total; }
class Seasonal : IDiscount { public Money Apply(Money total) => total.Percent(90); }

class Tiered : IDiscount
{
    public Money Apply(Money total) =>
        total.Percent(total.Cents > 50000 ? 80 : total.Cents > 10000 ? 90 : 97);
}

static class Shipping
{
    // Between the limits with and without a profile: inlined only where it is hot.
    public static Money Abroad(int weight, int zone)
    {
        long cents = 900 + weight * 13;
        cents += (zone * 211 + weight * 7) % 389;
        cents += (zone * 223 + weight * 11) % 397;
        cents += (zone * 227 + weight * 17) % 401;
        cents += (zone * 229 + weight * 19) % 409;
        cents += (zone * 233 + weight * 23) % 419;
        cents += (zone * 239 + weight * 29) % 421;
        return new Money(cents);
    }

    public static Money Home(int weight)
    {
        if (weight < 2) return new Money(200);
        if (weight < 5) return new Money(350);
        if (weight < 9) return new Money(520);
        if (weight < 20) return new Money(780);
        return new Money(780 + weight * 9);
    }
}

static class Shop
{
    static readonly IDiscount[] Discounts = { new NoDiscount(), new Seasonal(), new Tiered() };

    static List<Line> Basket(int size) =>
        Enumerable.Range(1, size).Select(i => new Line(Sku(i), i % 4 + 1, new(i * 137))).ToList();

    static string Sku(int i) => "sku" + i % 7;

    static Money Sum(List<Line> lines)
    {
        Money total = default;
        foreach (Line line in lines)
            total += line.Total;
        return total;
    }

    static Money Deliver(int kind, int weight) =>
        kind == 2 ? Shipping.Abroad(weight, kind) : Shipping.Home(weight);

    static int Checksum(string text)
    {
        int sum = 0;
        foreach (char letter in text)
            sum = Mix(sum, letter);
        return sum;
    }

    // Each build's harmless edit changes this method's IL, and moves the lines below it.
    static int Mix(int sum, char letter) => sum * 31 + letter /* EDIT */;

    public static string Quote(int kind, int size)
    {
        List<Line> lines = Basket(size);
        Money total = Discounts[kind].Apply(Sum(lines)) + Deliver(kind, size);
        return (total + total.Percent(20)).Cents.ToString();
    }

    public static async Task<string> ReportAsync(int kind, int size)
    {
        await Task.Yield();
        var text = new StringBuilder();
        foreach (var group in Basket(size).GroupBy(line => line.Sku).OrderBy(group => group.Key))
            text.Append(group.Key).Append(Discounts[kind].Apply(Sum(group.ToList())).Cents);
        return Checksum(text.ToString()).ToString();
    }
}

static class Program
{
    static void Main()
    {
        Console.ReadLine();
        var builder = WebApplication.CreateBuilder();
        builder.Logging.ClearProviders();
        var app = builder.Build();
        app.Urls.Add("http://127.0.0.1:0");
        app.MapGet("/quote/{kind}/{size}", (int kind, int size) => Shop.Quote(kind, size));
        app.MapGet("/report/{kind}/{size}", (int kind, int size) => Shop.ReportAsync(kind, size));
        app.MapGet("/compiled", () => System.Runtime.JitInfo.GetCompiledMethodCount().ToString());
        app.StartAsync().Wait();
        Console.WriteLine($"serving {app.Urls.First()}");
        Console.ReadLine();
    }
}
