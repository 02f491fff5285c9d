// Runs Plugin.Run of each assembly given. "bytes:PATH" is loaded from memory.
using System.IO;
using System.Runtime.Loader;

foreach (string argument in args)
{
    var context = new AssemblyLoadContext(argument);
    var plugin = argument.StartsWith("bytes:")
        ? context.LoadFromStream(new MemoryStream(File.ReadAllBytes(argument["bytes:".Length..])))
        : context.LoadFromAssemblyPath(argument);
    plugin.GetType("Plugin").GetMethod("Run").Invoke(null, [2]);
}
