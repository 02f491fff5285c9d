// Calls that profiler.c forbids.
using System;
using System.Runtime.InteropServices;

public static unsafe class Profiled
{
    static int Vetoed(int x) => x + 1;
    static int Rewritten(int x) => x + 2;
    static int Untouched(int x) => x + 3;

    public static int CallsVetoed(int x) => Vetoed(x);
    public static int CallsRewritten(int x) => Rewritten(x);
    public static int IsRewritten(int x) => Untouched(x);

    internal static void Instruct(string profiler)
    {
        void Tell(string function, Func<int, int> method)
        {
            var export = NativeLibrary.GetExport(NativeLibrary.Load(profiler), function);
            ((delegate* unmanaged<nint, void>)export)(method.Method.MethodHandle.Value);
        }
        if (Environment.GetEnvironmentVariable("PROFILER_FORBIDS_ALL") != null)
            return;
        Tell("veto", Vetoed);
        Tell("rejit", Rewritten);
        Tell("rejit", IsRewritten);
    }
}
