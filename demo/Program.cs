using System;
using System.Threading;
using Shop;

var cart = new Cart(new PercentOff(10));
for (int i = 1; i <= 20; i++)
    cart.Add(new Item($"item {i}", new Money(199 * i), i % 3 + 1));

Console.WriteLine($"demo: pricing carts of {cart.Total(20).Cents} cents");
while (true)
{
    for (int order = 0; order < 2000; order++)
        cart.Total(20);
    Thread.Sleep(20);
}
