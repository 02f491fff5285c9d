// Each line of input names the shape that Measure gets, so the input decides what the JIT guesses.
using System;
using System.Runtime.CompilerServices;

interface IShape { int Area(); }
class Square : IShape { public int Area() => 4; }
class Circle : IShape { public int Area() => 3; }

class Tidy : IShape
{
    static int open;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public int Area()
    {
        try { return 100 / ++open; } finally { open--; }
    }
}

static class Guessed
{
#if V2
    public const int Version = 2;
#endif

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Measure(IShape shape) => shape.Area() + 1;

    [MethodImpl(MethodImplOptions.NoOptimization)]
    static void Main()
    {
        while (Console.ReadLine() is { } name)
        {
            IShape shape = name == "square" ? new Square() : name == "circle" ? new Circle() : new Tidy();
            for (int i = 0; i < 200; i++)
                Measure(shape);
        }
    }
}
