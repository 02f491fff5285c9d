// Says "ready", then answers each line of input until the input ends.
using System;

static class Program
{
    static int Twice(int value) => value * 2;

    static void Answer(string line) => Console.WriteLine($"answer {Twice(line.Length)}");

    static void Main()
    {
        Console.WriteLine($"ready {Environment.Version.Major}");
        while (Console.ReadLine() is string line)
            Answer(line);
    }
}
