// Sums a buffer of variable-length integers. docs/try.md makes it faster.
using System;
using System.Collections.Generic;
using System.IO;

ref struct Reader(ReadOnlySpan<byte> bytes)
{
    readonly ReadOnlySpan<byte> bytes = bytes;
    int position;

    public bool HasMore => position < bytes.Length;

    public uint ReadVarint()
    {
        uint value = 0;
        for (int shift = 0; shift < 35; shift += 7)
        {
            if (position >= bytes.Length)
                throw new InvalidDataException($"A number is cut off at byte {position}.");
            byte next = bytes[position++];
            value |= (uint)(next & 0x7f) << shift;
            if (next < 0x80)
                return value;
        }
        throw new InvalidDataException($"A number before byte {position} is too long.");
    }
}

static class Program
{
    static long Sum(byte[] bytes)
    {
        var reader = new Reader(bytes);
        long sum = 0;
        while (reader.HasMore)
            sum += reader.ReadVarint();
        return sum;
    }

    static void Main()
    {
        var bytes = new List<byte>();
        for (int i = 0; i < 1000; i++)
            bytes.AddRange(i % 50 == 0 ? [0x80, 1] : [(byte)(i % 128)]);
        byte[] buffer = [.. bytes];
        long total = 0;
        for (int round = 0; round < 200_000; round++)
            total += Sum(buffer);
        Console.WriteLine(total);
    }
}
