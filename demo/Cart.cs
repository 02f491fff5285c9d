using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Shop;

public readonly record struct Money(long Cents)
{
    public Money Add(Money other) => new(Cents + other.Cents);

    public Money Times(int count) => new(Cents * count);
}

public sealed record Item(string Name, Money Price, int Quantity);

public interface IDiscount
{
    Money Apply(Money total);
}

public sealed class PercentOff(int percent) : IDiscount
{
    public Money Apply(Money total) => new(total.Cents * (100 - percent) / 100);
}

public static class Tax
{
    // The attribute is of no use: the JIT never inlines a method with a catch block.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Money On(Money price, int percent)
    {
        try
        {
            return new Money(checked(price.Cents * percent) / 100);
        }
        catch (OverflowException)
        {
            return new Money(price.Cents / 100 * percent);
        }
    }
}

public static class Audit
{
    public static long Orders { get; private set; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Count(Money total) => Orders += Math.Sign(total.Cents);
}

public sealed class Cart(IDiscount discount)
{
    readonly List<Item> items = [];

    public void Add(Item item) => items.Add(item);

    public Money Total(int taxPercent)
    {
        var total = new Money(0);
        foreach (var item in items)
        {
            Money price = item.Price.Times(item.Quantity);
            total = total.Add(price).Add(Tax.On(price, taxPercent));
        }
        total = discount.Apply(total);
        Audit.Count(total);
        return total;
    }
}
