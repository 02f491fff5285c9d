// Spends its time in known proportions until its input ends. The argument chooses how.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

interface IMixer
{
    long Mix(long value);
}

sealed class Mixer : IMixer
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    long IMixer.Mix(long value) => Work.Churn(value);
}

class Forwarder
{
    public virtual long Forward(long value) => Work.Large(value + 1);
}

static class Work
{
    public static IMixer Mixer = new Mixer();
    public static Func<long, long> Function = ByDelegate;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long Churn(long value)
    {
        for (int i = 0; i < 40; i++)
            value = value * 6364136223846793005 + (value >> 7);
        return value;
    }

    // Needs no frame: it calls nothing and has few values.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Leaf(long v)
    {
        v = v * 6364136223846793005 + (v >> 7); v = v * 6364136223846793005 + (v >> 9);
        v = v * 6364136223846793005 + (v >> 7); v = v * 6364136223846793005 + (v >> 9);
        v = v * 6364136223846793005 + (v >> 7); v = v * 6364136223846793005 + (v >> 9);
        v = v * 6364136223846793005 + (v >> 7); v = v * 6364136223846793005 + (v >> 9);
        return v;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long ByDelegate(long value) => Churn(value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Twin(long value) => Churn(value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Eighty(long value)
    {
        for (int i = 0; i < 8000; i++)
            value = Leaf(value);
        return value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Twenty(long value)
    {
        for (int i = 0; i < 2000; i++)
            value = Leaf(value);
        return value;
    }

    // Too large to inline. NoInlining would forbid a tail call to it as well.
    public static long Large(long v)
    {
        for (int i = 0; i < 10; i++)
        {
            v = v * 6364136223846793005 + (v >> 7); v = v * 6364136223846793005 + (v >> 9);
            v = v * 6364136223846793005 + (v >> 7); v = v * 6364136223846793005 + (v >> 9);
            v = v * 6364136223846793005 + (v >> 7); v = v * 6364136223846793005 + (v >> 9);
            v = v * 6364136223846793005 + (v >> 7); v = v * 6364136223846793005 + (v >> 9);
        }
        return v;
    }

    public static Forwarder Forwarder = new Forwarder();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Jumping(long value)
    {
        for (int i = 0; i < 1000; i++)
            value = Forwarder.Forward(value);
        return Function(value) + 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Indirect(long value)
    {
        for (int i = 0; i < 1000; i++)
            value = Twin(Twin(Function(Mixer.Mix(value))));
        return value;
    }
}

static class Program
{
    static long result = 1;

    static void Spin(string how)
    {
        var bytes = new byte[1 << 20];
        while (true)
        {
            if (how == "split")
                result = Work.Twenty(Work.Eighty(result));
            else if (how == "indirect")
                result = Work.Indirect(result);
            else if (how == "jump")
                result = Work.Jumping(result);
            else
                result += bytes.AsSpan().IndexOf((byte)1) + new System.Numerics.BigInteger(result).ToString().Length;
        }
    }

    static void Main(string[] arguments)
    {
        Console.WriteLine("ready");
        Console.ReadLine();
        // A thread that starts after the daemon has attached.
        new Thread(() => Spin(arguments[0])) { IsBackground = true }.Start();
        Console.In.ReadToEnd();
    }
}
