using System;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;

static class EmbeddedSources
{
    static readonly Guid Kind = new("0E8A571B-6926-466E-B4AD-8AB04611F5FE");

    public static void Extract(string assembly, string folder)
    {
        using var image = new PEReader(File.OpenRead(assembly));
        using var provider = image.ReadEmbeddedPortablePdbDebugDirectoryData(
            image.ReadDebugDirectory().First(
                entry => entry.Type == DebugDirectoryEntryType.EmbeddedPortablePdb));
        var pdb = provider.GetMetadataReader();
        int number = 0;

        foreach (var information in pdb.CustomDebugInformation.Select(pdb.GetCustomDebugInformation))
        {
            if (pdb.GetGuid(information.Kind) != Kind)
                continue;
            string path = pdb.GetString(pdb.GetDocument((DocumentHandle)information.Parent).Name);
            string name = path.Split('/', '\\')[^1];
            byte[] blob = pdb.GetBlobBytes(information.Value);
            // The first four bytes are the size after inflating, or 0 for plain text.
            Stream text = new MemoryStream(blob, 4, blob.Length - 4);
            if (BitConverter.ToInt32(blob) != 0)
                text = new DeflateStream(text, CompressionMode.Decompress);
            using var file = File.Create(Path.Combine(folder, $"{++number}-{name}"));
            text.CopyTo(file);
        }
    }
}
