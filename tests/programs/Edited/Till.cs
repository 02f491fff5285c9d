// What the tests of the language server open. Each line of input runs the method of that name.
using System;
using System.Runtime.CompilerServices;

namespace Edited;

public static class Till
{
    static int Twice(int x) => x + x;

    static int Round(int x)
    {
#if V2
        try { return checked(x * 5); } catch (OverflowException) { return 0; }
#else
        return x * 5;
#endif
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Caught(int x)
    {
        try { return checked(x * 7); } catch (OverflowException) { return 0; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Total(int count)
    {
        int sum = Twice(count);
        for (int i = 0; i < count; i++)
        {
            /* 😀 価格 é */ sum += Round(i) + Prices.Kept(i);
            sum += Caught(i);
        }
        return sum + Prices.Branchy(sum);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Late(int x)
    {
        x = Twice(x);
        x = Twice(x);
        return x + Prices.Count;
    }

    static void Main()
    {
        for (string line; (line = Console.ReadLine()) != null;)
            Console.WriteLine(line == "Late" ? Late(3) : Total(line == "Spin" ? 100_000_000 : 100));
    }
}
