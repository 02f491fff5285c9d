// Prints what System.Reflection.Metadata finds in each assembly given, and in its PDB.
// tests/tools/dump_assembly.c must print the same.
using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using static SignatureText;

using var output = new StreamWriter(Console.OpenStandardOutput(), bufferSize: 1 << 16);
foreach (string path in args)
{
    using var file = new PEReader(File.OpenRead(path));
    file.TryOpenAssociatedPortablePdb(
        path, pdb => File.Exists(pdb) ? File.OpenRead(pdb) : null, out var symbols, out _);
    using (symbols)
        new Dump(output, file, file.GetMetadataReader(), symbols?.GetMetadataReader()).All();
}

sealed class Dump(TextWriter output, PEReader file, MetadataReader md, MetadataReader pdb)
{
    static readonly Guid Sha1 = new("ff1816ec-aa5e-4d10-87f7-6f4963833460");
    static readonly Guid Sha256 = new("8829d00f-11b8-4213-878b-770e8597ac16");
    static readonly Guid EmbeddedSource = new("0e8a571b-6926-466e-b4ad-8ab04611f5fe");

    string Text(StringHandle text) => md.GetString(text);
    static string Hex(Guid guid) => Convert.ToHexString(guid.ToByteArray());
    static int Bit(bool value) => value ? 1 : 0;

    IEnumerable<int> Rows(TableIndex table) => Enumerable.Range(1, md.GetTableRowCount(table));

    string Names(GenericParameterHandleCollection parameters) =>
        string.Concat(parameters.Select(each => " " + Text(md.GetGenericParameter(each).Name)));

    public void All()
    {
        Identity();
        Types();
        foreach (var field in md.FieldDefinitions)
            output.WriteLine($"member {Token(field)} {Member(field)}");
        foreach (var member in md.MemberReferences)
            output.WriteLine($"member {Token(member)} {Member(member)}");
        foreach (var handle in Rows(TableIndex.MethodSpec).Select(MetadataTokens.MethodSpecificationHandle))
        {
            var method = md.GetMethodSpecification(handle);
            string arguments = List(method.DecodeSignature(Provider, null));
            output.WriteLine($"member {Token(handle)} {Member(method.Method)}{arguments}");
        }
        foreach (var method in md.MethodDefinitions)
            Definition(method);
        foreach (var document in pdb?.Documents ?? Enumerable.Empty<DocumentHandle>())
            Document(document);
    }

    void Identity()
    {
        var assembly = md.GetAssemblyDefinition();
        string name = Text(assembly.Name);
        string id = Hex(md.GetGuid(md.GetModuleDefinition().Mvid));
        Guid symbols = file.ReadDebugDirectory()
            .Where(entry => entry.Type == DebugDirectoryEntryType.CodeView)
            .OrderBy(entry => !entry.IsPortableCodeView)
            .Select(entry => file.ReadCodeViewDebugDirectoryData(entry).Guid).FirstOrDefault();
        bool precompiled = file.PEHeaders.CorHeader.ManagedNativeHeaderDirectory.Size > 0;
        bool debug = Attributes(assembly.GetCustomAttributes(), "DebuggableAttribute")
            .Select(attribute => BitConverter.ToInt32(md.GetBlobBytes(attribute.Value), 2))
            .Any(modes => new System.Diagnostics.DebuggableAttribute(
                (System.Diagnostics.DebuggableAttribute.DebuggingModes)modes)
                is { IsJITOptimizerDisabled: true, IsJITTrackingEnabled: true });
        output.WriteLine(
            $"assembly {name} {name} {id}{id}{Hex(symbols)} {Bit(precompiled)} {Bit(debug)}");
    }

    IEnumerable<CustomAttribute> Attributes(CustomAttributeHandleCollection all, string name) =>
        all.Select(md.GetCustomAttribute).Where(each => TypeName(Parent(each.Constructor)) == name);

    string TypeName(EntityHandle type) => type.Kind switch
    {
        HandleKind.TypeDefinition => Text(md.GetTypeDefinition((TypeDefinitionHandle)type).Name),
        HandleKind.TypeReference => Text(md.GetTypeReference((TypeReferenceHandle)type).Name),
        _ => null,
    };

    string Home(EntityHandle scope) => scope.Kind switch
    {
        HandleKind.TypeReference => Home(md.GetTypeReference((TypeReferenceHandle)scope).ResolutionScope),
        HandleKind.AssemblyReference => Text(md.GetAssemblyReference((AssemblyReferenceHandle)scope).Name),
        _ => "",
    };

    void Types()
    {
        foreach (var handle in md.TypeDefinitions)
        {
            var type = md.GetTypeDefinition(handle);
            output.WriteLine(
                $"type {Token(handle)} {Text(type.Namespace)} {Text(type.Name)} " +
                $"{Token(type.GetDeclaringType())} {Token(type.BaseType)}" +
                Names(type.GetGenericParameters()));
        }
        foreach (var handle in md.TypeReferences)
        {
            var type = md.GetTypeReference(handle);
            bool nested = type.ResolutionScope.Kind == HandleKind.TypeReference;
            output.WriteLine(
                $"reference {Token(handle)} {Text(type.Namespace)} {Text(type.Name)} " +
                $"{Token(nested ? type.ResolutionScope : default)} {Home(handle)}");
        }
        foreach (var type in md.ExportedTypes.Select(md.GetExportedType))
        {
            if (type.Implementation.Kind == HandleKind.AssemblyReference)
                output.WriteLine(
                    $"forward {Text(type.Namespace)} {Text(type.Name)} {Home(type.Implementation)}");
        }
        foreach (var handle in Rows(TableIndex.TypeSpec).Select(MetadataTokens.TypeSpecificationHandle))
        {
            string type = md.GetTypeSpecification(handle).DecodeSignature(Provider, null);
            output.WriteLine($"specification {Token(handle)} {type}");
        }
    }

    EntityHandle Parent(EntityHandle member)
    {
        if (member.Kind == HandleKind.MethodDefinition)
            return md.GetMethodDefinition((MethodDefinitionHandle)member).GetDeclaringType();
        EntityHandle parent = md.GetMemberReference((MemberReferenceHandle)member).Parent;
        return parent.Kind == HandleKind.MethodDefinition ? Parent(parent) : parent;
    }

    string Member(EntityHandle handle)
    {
        if (handle.Kind == HandleKind.FieldDefinition)
        {
            var field = md.GetFieldDefinition((FieldDefinitionHandle)handle);
            return $"{Token(field.GetDeclaringType())} {Text(field.Name)} " +
                field.DecodeSignature(Provider, null);
        }
        if (handle.Kind == HandleKind.MethodDefinition)
        {
            var method = md.GetMethodDefinition((MethodDefinitionHandle)handle);
            return $"{Token(Parent(handle))} {Text(method.Name)} " +
                Method(method.DecodeSignature(Provider, null));
        }
        var member = md.GetMemberReference((MemberReferenceHandle)handle);
        return $"{Token(Parent(handle))} {Text(member.Name)} " +
            (member.GetKind() == MemberReferenceKind.Field
                ? member.DecodeFieldSignature(Provider, null)
                : Method(member.DecodeMethodSignature(Provider, null)));
    }

    void Definition(MethodDefinitionHandle handle)
    {
        var method = md.GetMethodDefinition(handle);
        bool intrinsic = Attributes(method.GetCustomAttributes(), "IntrinsicAttribute").Any();
        output.WriteLine($"member {Token(handle)} {Member(handle)}");
        output.WriteLine($" flags {(int)method.Attributes:x} {(int)method.ImplAttributes:x} " +
            Bit(intrinsic) + Names(method.GetGenericParameters()));
        if (method.RelativeVirtualAddress == 0)
            return;
        Body(file.GetMethodBody(method.RelativeVirtualAddress));
        if (pdb != null)
            Symbols(handle);
    }

    void Body(MethodBodyBlock body)
    {
        BlobReader il = body.GetILReader();
        output.WriteLine($" il {il.Length} {body.MaxStack} {Bit(body.LocalVariablesInitialized)} " +
            $"{InstructionHash.Of(md, il):x16}");
        if (!body.LocalSignature.IsNil)
            output.WriteLine(" locals " + List(
                md.GetStandaloneSignature(body.LocalSignature).DecodeLocalSignature(Provider, null)));
        foreach (var region in body.ExceptionRegions)
            output.WriteLine(
                $" handler {(int)region.Kind} {region.TryOffset} {region.TryLength} " +
                $"{region.HandlerOffset} {region.HandlerLength} {Token(region.CatchType)} " +
                Math.Max(region.FilterOffset, 0));
    }

    void Symbols(MethodDefinitionHandle method)
    {
        foreach (var point in pdb.GetMethodDebugInformation(method).GetSequencePoints())
        {
            string position = point.IsHidden
                ? "0 0 0 0"
                : $"{point.StartLine} {point.StartColumn} {point.EndLine} {point.EndColumn}";
            output.WriteLine(
                $" point {point.Offset} {MetadataTokens.GetRowNumber(point.Document)} {position}");
        }
        var locals = pdb.GetLocalScopes(method)
            .SelectMany(scope => pdb.GetLocalScope(scope).GetLocalVariables())
            .Select(pdb.GetLocalVariable).DistinctBy(local => local.Index).OrderBy(local => local.Index);
        foreach (var local in locals)
        {
            string name = pdb.GetString(local.Name);
            if (local.Attributes == LocalVariableAttributes.None && name != "" && !name.Contains('$'))
                output.WriteLine($" local {local.Index} {name}");
        }
    }

    void Document(DocumentHandle handle)
    {
        var document = pdb.GetDocument(handle);
        int algorithm = 1 + Array.IndexOf([Sha1, Sha256], pdb.GetGuid(document.HashAlgorithm));
        output.Write($"document {pdb.GetString(document.Name)} {algorithm} " +
            Convert.ToHexString(pdb.GetBlobBytes(document.Hash)));
        foreach (var extra in pdb.GetCustomDebugInformation(handle).Select(pdb.GetCustomDebugInformation))
        {
            if (pdb.GetGuid(extra.Kind) == EmbeddedSource)
                output.Write($" {InstructionHash.MixBytes(InstructionHash.Start, Unpack(extra)):x16}");
        }
        output.WriteLine();
    }

    byte[] Unpack(CustomDebugInformation source)
    {
        byte[] stored = pdb.GetBlobBytes(source.Value);
        if (BitConverter.ToInt32(stored) == 0)
            return stored[4..];
        var text = new MemoryStream();
        new DeflateStream(new MemoryStream(stored[4..]), CompressionMode.Decompress).CopyTo(text);
        return text.ToArray();
    }
}
