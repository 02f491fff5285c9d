// Its two dependencies are missing, and the search for them crashes or hangs the process.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Saboteur
{
    const int SIGKILL = 9;

    [DllImport("libc")]
    static extern int raise(int signal);

    [ModuleInitializer]
    internal static void Arm()
    {
        if (Environment.GetEnvironmentVariable("SABOTAGE") == "start")
            throw new InvalidOperationException("no configuration");
        if (Environment.GetEnvironmentVariable("SABOTAGE") == "compilation")
            AppDomain.CurrentDomain.AssemblyResolve += Search;
    }

    static System.Reflection.Assembly Search(object sender, ResolveEventArgs request)
    {
        if (request.Name.StartsWith("Crash"))
            raise(SIGKILL);
        Thread.Sleep(Timeout.Infinite);
        return null;
    }

    static int Add(int a, int b) => a + b;
    static int Before(int value) => Add(value, 1);
    static int Crashes() => Crash.Library.Get();
    static int Between(int value) => Add(value, 2);
    static int Hangs() => Hang.Library.Get();
    static int After(int value) => Add(value, 3);
}
