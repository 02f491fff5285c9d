// Calls whose characters are hard to find. tests/e2e/test_marks.py looks for pieces of this text.
using System;
using System.Runtime.CompilerServices;
using System.Text;
using static System.Runtime.CompilerServices.MethodImplOptions;

class Settings
{
    public int Level { [MethodImpl(NoInlining)] get => 4; }
    public int this[string key] { [MethodImpl(NoInlining)] get => key.Length; }

    [MethodImpl(NoInlining)]
    public static implicit operator Settings(int level) => new();

    public int Guarded(int n)
    {
        try { return 100 / n; }
        catch (DivideByZeroException) { return 0; }
    }
}

static class Program
{
    [MethodImpl(NoInlining)]
    static int Lookup(Settings config, int[] arr) => config["retries"] + arr[0];

    [MethodImpl(NoInlining)]
    static string Chain(int x, bool yes) => new StringBuilder()
        .Append(1)
        .Append(yes ? "yes" : "no").Append(x)
        .ToString();

    [MethodImpl(NoInlining)]
    static int Pattern(object o)
    {
        switch (o)
        {
            case Settings { Level: > 3 }: return 1;
        }
        return 0;
    }

    [MethodImpl(NoInlining)]
    static int Loop(Settings config, int count)
    {
        int sum = 0;
        for (int i = 1; i < count; i++)
            sum += i + config
                .Guarded(i);
        return sum;
    }

    [MethodImpl(NoInlining)]
    static Settings Convert(int level) => level;

    static void Main()
    {
        var config = Convert(1);
        Console.WriteLine(Chain(Lookup(config, [1]) + Pattern(config) + Loop(config, 9), true));
    }
}
