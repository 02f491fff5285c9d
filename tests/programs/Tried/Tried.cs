// For `inlinewatch try`. It prints a cost that depends only on the flags that it finds on its own
// methods, so the right result is known whatever the machine is doing.
using System;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Reflection;
using System.Threading;

static class Tried
{
    static int Small(int x) => x + 1;

    static int Catches(int x)
    {
        try { return checked(x * 3); } catch (OverflowException) { return 0; }
    }

    static int Unused(int x) => x + 2;

    // Their messages make these too large to inline.
    static int Helps(int x) =>
        x >= 0 ? 999_999 / (x + 1) : throw new Exception($"{x} a {x} b {x} c {x} d {x} e {x} f {x}");

    static int HelpsToo(int x) =>
        x >= 0 ? 999_999 / (x + 1) : throw new Exception($"{x} a {x} b {x} c {x} d {x} e {x} f {x}");

    static int Harms(int x) =>
        x >= 0 ? 999_999 / (x + 1) : throw new Exception($"{x} a {x} b {x} c {x} d {x} e {x} f {x}");

    static int Idle(int x) =>
        x >= 0 ? 999_999 / (x + 1) : throw new Exception($"{x} a {x} b {x} c {x} d {x} e {x} f {x}");

    static int Breaks(int x) =>
        x >= 0 ? 999_999 / (x + 1) : throw new Exception($"{x} a {x} b {x} c {x} d {x} e {x} f {x}");

    static int Work(int rounds)
    {
        int x = 0;
        for (int i = 0; i < rounds; i++)
            x += Small(i) + Catches(i) + Helps(i) + HelpsToo(i) + Harms(i) + Idle(i) + Breaks(i)
                 + Library.Scale(i);
        return x;
    }

    static bool IsForced(string name, Type type = null) =>
        (type ?? typeof(Tried))
            .GetMethod(name, BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic)
            .MethodImplementationFlags.HasFlag(MethodImplAttributes.AggressiveInlining);

    static int Main(string[] arguments)
    {
        bool Asks(string word) => Array.IndexOf(arguments, word) >= 0;

        if (Asks("listen"))
            Listen();
        if (Asks("hang") && IsForced("Helps") && Environment.GetEnvironmentVariable("DOTNET_PROCESSOR_COUNT") != null)
        {
            File.WriteAllText("hanging", $"{Environment.ProcessId}\n");
            Thread.Sleep(60_000);
        }
        bool isRecorded = Environment.GetEnvironmentVariable("DOTNET_DiagnosticPorts") != null;
        Work(Asks("sampled") && isRecorded ? 40_000_000 : 10);
        if (Environment.GetEnvironmentVariable("BURN") != null)
            Work(30_000_000);
        if (IsForced("Breaks"))
        {
            Console.Error.WriteLine("it broke");
            return 9;
        }

        double cost = 1000;
        cost *= IsForced("Helps") ? 0.8 : 1;
        cost *= IsForced("HelpsToo") ? 0.9 : 1;
        cost *= IsForced("Harms") ? 1.25 : 1;
        cost *= IsForced("Scale", typeof(Library)) ? 0.5 : 1;
        Console.WriteLine("cost 1 while warming up");
        Console.WriteLine("cost " + (int)Math.Round(cost));
        return 0;
    }

    static void Listen()
    {
        using var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        socket.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        socket.Listen();
        Thread.Sleep(400);
    }
}
