// Runs Plugin.Run of each assembly given, in a collectible context that is then unloaded.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Run(string path)
    {
        var context = new AssemblyLoadContext(path, isCollectible: true);
        context.LoadFromAssemblyPath(path).GetType("Plugin").GetMethod("Run").Invoke(null, null);
        context.Unload();
        return new WeakReference(context, trackResurrection: true);
    }

    static void Main(string[] paths)
    {
        foreach (string path in paths)
        {
            for (var context = Run(path); context.IsAlive; GC.WaitForPendingFinalizers())
                GC.Collect();
        }
    }
}
