// After a line of input, has the JIT compile COUNT new methods, up to PAUSE milliseconds apart.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

int count = int.Parse(args[0]), pause = int.Parse(args[1]);
Type[] digits = [typeof(byte), typeof(sbyte), typeof(short), typeof(ushort), typeof(int),
    typeof(uint), typeof(long), typeof(ulong), typeof(float), typeof(double)];
var random = new Random(1);
Console.ReadLine();
for (int i = 0; i < count; i++)
{
    var arguments = i.ToString("D5").Select(digit => digits[digit - '0']).ToArray();
    var method = typeof(Step<,,,,>).MakeGenericType(arguments).GetMethod("Run");
    RuntimeHelpers.PrepareMethod(method.MethodHandle, [.. arguments.Select(type => type.TypeHandle)]);
    if (pause > 0)
        Thread.Sleep(random.Next(pause));
}
Console.In.ReadToEnd();

public struct Step<A, B, C, D, E>
{
    public static int Run(string text) => Math.Clamp(text.AsSpan(1).Trim().Length, 1, 9);
}
