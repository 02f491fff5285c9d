// A service that compiles numbered methods on two threads, and prints "NUMBER BEFORE AFTER" for
// each, in microseconds since 1970. A line of input is a count to compile at once, or "drop".
// Run it with tiering off. Number 42 is Work<D0, D0, D0, D0, D4, D2>.Run42. The harness writes
// those methods, as many instantiations of a single one would be dynamic code.
using System;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;

struct D0 { }
struct D1 { }
struct D2 { }
struct D3 { }
struct D4 { }
struct D5 { }
struct D6 { }
struct D7 { }
struct D8 { }
struct D9 { }

static class Steps
{
#if SECOND
    static int One(int value) => value + 2;
#else
    static int One(int value) => value + 1;
#endif
    public static int Four(int value) => One(One(One(One(value))));
}

static class Program
{
    const int Nobody = 65534;
    const int Methods = 500;
    static readonly object steady = new();
    static int compiled;

    [DllImport("libc")] static extern int setgid(int id);
    [DllImport("libc")] static extern int setuid(int id);

    static long Now() => (DateTime.UtcNow - DateTime.UnixEpoch).Ticks / 10;

    static void CompileOne()
    {
        int number = Interlocked.Increment(ref compiled);
        Type[] digits = number.ToString("D6").Select(digit => Type.GetType($"D{digit}")).ToArray();
        var run = typeof(Work<,,,,,>).MakeGenericType(digits).GetMethod($"Run{number % Methods}");
        long before = Now();
        run.CreateDelegate<Func<int, int>>()(number);
        Console.WriteLine($"{number} {before} {Now()}");
    }

    static void CompileSteadily()
    {
        for (;; Thread.Sleep(100))
            lock (steady)
                CompileOne();
    }

    static void Main()
    {
        Console.WriteLine("ready");
        new Thread(CompileSteadily) { IsBackground = true }.Start();
        for (int done = 1; Console.ReadLine() is string line; done++)
        {
            if (line != "drop")
                for (int count = int.Parse(line); count > 0; count--)
                    CompileOne();
            else if (setgid(Nobody) != 0 || setuid(Nobody) != 0)
                throw new InvalidOperationException("cannot drop root");
            Console.WriteLine($"done {done}");
        }
        Monitor.Enter(steady);
        Console.WriteLine($"leaving {Now()}");
    }
}
