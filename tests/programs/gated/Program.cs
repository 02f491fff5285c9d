// Each line of input runs one method. V2 makes Checked a regression, which shows in Billing alone.
using System;
using System.Runtime.CompilerServices;

static class Gated
{
    static int total;

    static int Mix(int x, int y) => x * 31 + y;

#if V2
    static int Checked(int x)
    {
        try { return checked(x * 3); } catch (OverflowException) { return 0; }
    }
#else
    static int Checked(int x) => x * 3;
#endif

    // Most call sites are here, so that a build is warm without the other two.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Bulk(int x) => Mix(x, 1) + Mix(x, 2) + Mix(x, 3) + Mix(x, 4) + Mix(x, 5) + Mix(x, 6) +
        Mix(x, 7) + Mix(x, 8) + Mix(x, 9) + Mix(x, 10) + Mix(x, 11) + Mix(x, 12) + Mix(x, 13) +
        Mix(x, 14) + Mix(x, 15) + Mix(x, 16) + Mix(x, 17) + Mix(x, 18) + Mix(x, 19) + Mix(x, 20);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Billing(int x) => Checked(x);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Untouched(int x) => Mix(x, x);

    [MethodImpl(MethodImplOptions.NoOptimization)]
    static void Main()
    {
        while (Console.ReadLine() is { } command)
        {
            total += command == "bulk" ? Bulk(total) : command == "billing" ? Billing(1) : Untouched(1);
            Console.WriteLine("done");
        }
    }
}
