// With tiering off, each call in Cart has a verdict that follows from the source. A comment that
// starts with "@" names its line for the tests. Nothing in Cart runs before a line of input.
using System;
using System.Runtime.CompilerServices;

namespace Shop
{
    static class Money
    {
        public static int Twice(int x) => x * 2;

        public static int Outer(int x) => Inner(x) + 1; // @outer

        public static int Inner(int x) => x ^ 5;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static int Pinned(int x) => x + 7;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static int Guarded(int x)
        {
            try { return 100 / x; }
            catch (DivideByZeroException) { return 0; }
        }

        public static int Large(int x)
        {
            x = x * 3 + (x >> 1) + 1000;
            x = x * 5 + (x >> 2) + 1001;
            x = x * 7 + (x >> 3) + 1002;
            x = x * 9 + (x >> 4) + 1003;
            x = x * 11 + (x >> 5) + 1004;
            x = x * 13 + (x >> 1) + 1005;
            x = x * 15 + (x >> 2) + 1006;
            x = x * 17 + (x >> 3) + 1007;
            x = x * 19 + (x >> 4) + 1008;
            x = x * 21 + (x >> 5) + 1009;
            x = x * 23 + (x >> 1) + 1010;
            x = x * 25 + (x >> 2) + 1011;
            return x;
        }

        public static int Add(int x) => x + 3;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static long Add(long x) => x + 4;

#if SECOND_VERSION
        [MethodImpl(MethodImplOptions.NoInlining)]
#endif
        public static int Round(int x) => x & ~1;

        public static int 合計(int x) => x - 9;
    }

    static class Cart
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static long Total(int x)
        {
            long sum = Money.Twice(x); // @twice
            sum += Money.Outer(x); // @nested
            sum += Money.Pinned(x); // @pinned
            sum += Money.Guarded(x); // @catch
            sum += Money.Large(x); // @large
            sum += Money.Add(x); // @add-int
            sum += Money.Add(sum); // @add-long
            return sum;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static int Retry(int x)
        {
            try
            {
                return 10 / Money.Twice(x); // @first
            }
            catch (DivideByZeroException)
            {
                return Money.Twice(x + 1); // @second
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static int Discount(int x) => Money.Round(x) + Money.合計(x);

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static int Later(int x) => Money.Inner(x) + 2;
    }

    static class Program
    {
        static void Main()
        {
            Console.WriteLine("ready");
            while (Console.ReadLine() is string line)
            {
                int x = line.Length;
                if (line == "later")
                    Console.WriteLine($"later {Cart.Later(x)}");
                else
                    Console.WriteLine($"done {Cart.Total(x) + Cart.Retry(x) + Cart.Discount(x)}");
            }
        }
    }
}
