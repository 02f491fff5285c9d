// Obeys its arguments, and then each line of its input if the last argument is "listen".
using System;
using System.Diagnostics;
using System.IO;
using System.Runtime.CompilerServices;
using System.Threading;

static class Worker
{
    static int Small(int x) => x + 1;

    static int Guarded(int x)
    {
        try { return 100 / x; }
        catch (DivideByZeroException) { return 0; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Work(int x) => Small(x) + Guarded(x);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int LateWork(int x) => Small(x) * 2;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Spin()
    {
        int sum = 0;
        for (int i = 1; i < 50_000_000; i++)
            sum += Guarded(i);
        return sum;
    }

    // Much to compile, where the framework's precompiled code is turned off.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Storm()
    {
        var match = System.Text.RegularExpressions.Regex.Match("a12b", @"(?<n>\d+)\w");
        Console.WriteLine($"stormed {System.Xml.Linq.XElement.Parse($"<a>{match}</a>")}");
    }

    static void Obey(string order)
    {
        string[] words = order.Split('=');
        switch (words[0])
        {
        case "work": Console.WriteLine($"worked {Work(order.Length)}"); break;
        case "late": Console.WriteLine($"late {LateWork(order.Length)}"); break;
        case "spin": Console.WriteLine($"spun {Spin()}"); break;
        case "storm": Storm(); break;
        case "terminal": Console.WriteLine($"terminal {!Console.IsInputRedirected}"); break;
        case "touch": File.WriteAllText(words[1], ""); break;
        case "exit": Environment.Exit(int.Parse(words[1])); break;
        case "die": Process.GetCurrentProcess().Kill(); break;
        case "sleep": Console.WriteLine("sleeping"); Thread.Sleep(Timeout.Infinite); break;
        case "trap":
            Console.CancelKeyPress += (sender, e) =>
            {
                e.Cancel = true;
                Console.WriteLine("interrupted");
            };
            break;
        case "listen":
            Console.WriteLine("listening");
            while (Console.ReadLine() is string line)
                Obey(line);
            break;
        default: throw new ArgumentException(order);
        }
    }

    static void Main(string[] args) => Array.ForEach(args, Obey);
}
