// Runs until its input ends. "?" marks a call that is inlined behind a check of the target.
using System;
using System.Runtime.CompilerServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

interface IShape { int Area(); }
class Square : IShape { public int Area() => 4; }
class Animal { public virtual int Legs() => 2; }
class Dog : Animal { public override int Legs() => 4; }
sealed class Spider : Animal { public override int Legs() => 8; }

static class Program
{
    static readonly Animal Pet = new Dog();
    static volatile bool stopped;

    static int One(int x) => x + 1;
    [MethodImpl(NoInlining)] static int Never(int x) => x;

    [MethodImpl(AggressiveInlining)]
    static int LegsOf(Animal animal) =>
        animal.Legs(); // expect: +Spider.Legs()

    [MethodImpl(NoInlining)]
    static int Hot(IShape shape, Animal animal, Spider spider, Func<int, int> function)
    {
        int x = shape.Area(); // expect: ?Square.Area()
        x += animal.Legs(); // expect: ?Dog.Legs()
        x += spider.Legs(); // expect: +Spider.Legs()
        x += Pet.Legs(); // expect: +Dog.Legs()
        x += LegsOf(spider); // expect: +LegsOf(Animal)
        x += function(x); // expect: ?lambda
        return x;
    }

    // Called once, so only on-stack replacement optimises it. The JIT still imports all of it.
    [MethodImpl(NoInlining)]
    static int Loop(int x)
    {
        x = One(x); // expect: discarded One(int)
        for (int i = 0; i < 1_000_000; i++)
        {
            x = One(x); // expect: +One(int)
            x = Never(x); // expect: -Never(int)
        }
        return x;
    }

    static void Main()
    {
        new Thread(() => { Console.In.ReadToEnd(); stopped = true; }).Start();
        Loop(0);
        Func<int, int> function = x => x * 3;
        while (!stopped)
        {
            for (int i = 0; i < 100; i++)
                Hot(new Square(), new Dog(), new Spider(), function);
            Thread.Sleep(10);
        }
    }
}
