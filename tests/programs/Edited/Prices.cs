using System.Runtime.CompilerServices;

namespace Edited;

public static class Prices
{
    static int count;

    public static int Count { [MethodImpl(MethodImplOptions.NoInlining)] get => count; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Kept(int x) => x + 1;

    public static long Branchy(long x) => x;

    public static int Branchy(int x)
    {
        if (x % 3 == 0) count += x * 11;
        if (x % 5 == 0) count += x * 13;
        if (x % 7 == 0) count += x * 17;
        return count;
    }
}
