// Runs the methods that its arguments, and then the lines of its input, name.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Gaps
{
    static int Twice(int x) => 2 * x;

    static int Wrapped(int x) => Twice(x) + 3;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Early(int x) => Twice(x) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Late(int x) => Twice(x) + 2;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Outer(int x) => Wrapped(x);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Unused(int x) => Twice(x) + Twice(-x);

    static void Obey(string word)
    {
        if (word == "early") Early(1);
        if (word == "late") Late(1);
        if (word == "outer") Outer(1);
        if (word == "unused") Unused(1);
        if (word == "die") Process.GetCurrentProcess().Kill();
        Console.WriteLine("did " + word);
    }

    static void Main(string[] words)
    {
        foreach (string word in words) Obey(word);
        while (Console.ReadLine() is string line) Obey(line);
    }
}
