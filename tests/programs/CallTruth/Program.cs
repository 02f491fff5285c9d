// Says which characters of a program's source each of its call instructions stands for.
//
//   CallTruth patch ORIGINAL COPY       prepares the Microsoft.CodeAnalysis.dll that `list` needs
//   CallTruth list ASSEMBLY ARGUMENT... takes the arguments with which ASSEMBLY was compiled
//   CallTruth extract ASSEMBLY FOLDER   writes out the sources that are embedded in an assembly
switch (args)
{
    case ["patch", var original, var copy]:
        EmitterHook.Install(original, copy);
        return 0;
    case ["list", var assembly, .. var arguments]:
        Truth.Print(assembly, arguments);
        return 0;
    case ["extract", var assembly, var folder]:
        EmbeddedSources.Extract(assembly, folder);
        return 0;
    default:
        System.Console.Error.WriteLine("usage: CallTruth patch|list|extract ...");
        return 2;
}
