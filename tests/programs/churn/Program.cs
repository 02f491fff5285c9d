// Makes the JIT compile as much as it is asked to. With tiering off, each compilation of
// Work.Run has the same three decisions. A line of input is a count, or "forever".
using System;
using System.Runtime.CompilerServices;
using System.Threading;

struct Zero<T> { }

struct One<T> { }

static class Steps
{
    public static int Small(int value) => value + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Kept(int value) => value * 3;

    public static int NeverCalled(int value) => Kept(value);
}

static class Work<T>
{
    public static int Run(int value) => Steps.Small(value) + Steps.Kept(value) + Steps.Small(2);
}

static class Program
{
    static int compiled;

    static void CompileOne()
    {
        Type digits = typeof(int);
        for (int rest = ++compiled; rest > 0; rest /= 2)
            digits = (rest % 2 == 0 ? typeof(Zero<>) : typeof(One<>)).MakeGenericType(digits);
        var run = typeof(Work<>).MakeGenericType(digits).GetMethod("Run");
        run.CreateDelegate<Func<int, int>>()(compiled);
    }

    static void Main()
    {
        Console.WriteLine("ready");
        while (Console.ReadLine() is string line)
        {
            for (; line == "forever"; Thread.Sleep(4))
                CompileOne();
            for (int count = int.Parse(line); count > 0; count--)
                CompileOne();
            Console.WriteLine($"compiled {compiled}.");
        }
    }
}
