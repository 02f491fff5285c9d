using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.Emit;
using Microsoft.CodeAnalysis.Text;

// A call instruction, and the node for which the code generator emitted it.
record EmittedCall(int Method, int Offset, string Type, string Name, SyntaxNode Node);

// Each emitted token gets a sequence point in a blank file, on the line that numbers its node.
// The compiler then keeps track of the offsets itself, and the IL stays as it was.
class Emitter
{
    public const string BlankFile = "/blank";
    public const string Indirect = "calli";
    public static readonly string BlankText = string.Concat(Enumerable.Repeat(" \n", 500_000));

    readonly List<SyntaxNode> nodes = [];

    public List<EmittedCall> Emit(Compilation compilation, string assembly)
    {
        var image = new MemoryStream();
        var symbols = new MemoryStream();

        Listen(compilation.SyntaxTrees.Single(tree => tree.FilePath == BlankFile));
        var result = compilation.Emit(image, symbols,
            options: new EmitOptions(debugInformationFormat: DebugInformationFormat.PortablePdb));
        if (!result.Success)
            throw new InvalidOperationException(string.Join('\n', result.Diagnostics));
        image.Position = symbols.Position = 0;

        using var ours = new PEReader(image);
        using var theirs = new PEReader(File.OpenRead(assembly));
        using var pdb = MetadataReaderProvider.FromPortablePdbStream(symbols);
        return [.. ours.GetMetadataReader().MethodDefinitions.SelectMany(
            method => CallsIn(method, ours, theirs, pdb.GetMetadataReader()))];
    }

    void Listen(SyntaxTree blank)
    {
        var builder = typeof(SyntaxNode).Assembly.GetType(EmitterHook.Builder);
        var define = builder.GetMethod("DefineSequencePoint",
            BindingFlags.Instance | BindingFlags.NonPublic);

        builder.GetField(EmitterHook.Field).SetValue(null, (object code, object node) =>
        {
            lock (nodes)
            {
                define.Invoke(code, [blank, new TextSpan(2 * nodes.Count, 1)]);
                nodes.Add((SyntaxNode)node);
            }
        });
    }

    static byte[] CodeOf(PEReader image, MethodDefinitionHandle method)
    {
        int address = image.GetMetadataReader().GetMethodDefinition(method).RelativeVirtualAddress;
        return address == 0 ? [] : image.GetMethodBody(address).GetILBytes();
    }

    IEnumerable<EmittedCall> CallsIn(MethodDefinitionHandle method, PEReader ours, PEReader theirs,
        MetadataReader pdb)
    {
        byte[] code = CodeOf(ours, method);

        if (!code.SequenceEqual(CodeOf(theirs, method)))
            throw new InvalidOperationException("the assembly was compiled in another way");
        foreach (var point in pdb.GetMethodDebugInformation(method).GetSequencePoints())
        {
            if (point.IsHidden || pdb.GetString(pdb.GetDocument(point.Document).Name) != BlankFile)
                continue;
            if ((ILOpCode)code[point.Offset - 1] is not
                (ILOpCode.Call or ILOpCode.Calli or ILOpCode.Callvirt or ILOpCode.Newobj))
                continue;
            var target = MetadataTokens.EntityHandle(BitConverter.ToInt32(code, point.Offset));
            var (type, name) = NameOf(ours.GetMetadataReader(), target);
            yield return new(MetadataTokens.GetToken(method), point.Offset - 1, type, name,
                nodes[point.StartLine - 1]);
        }
    }

    static (string Type, string Name) NameOf(MetadataReader metadata, EntityHandle target)
    {
        switch (target.Kind)
        {
            case HandleKind.MethodSpecification:
                var generic = metadata.GetMethodSpecification((MethodSpecificationHandle)target);
                return NameOf(metadata, generic.Method);
            case HandleKind.MethodDefinition:
                var defined = metadata.GetMethodDefinition((MethodDefinitionHandle)target);
                return (TypeName(metadata, defined.GetDeclaringType()), metadata.GetString(defined.Name));
            case HandleKind.MemberReference:
                var member = metadata.GetMemberReference((MemberReferenceHandle)target);
                return (TypeName(metadata, member.Parent), metadata.GetString(member.Name));
            default:
                return ("", Indirect);
        }
    }

    static string TypeName(MetadataReader metadata, EntityHandle type)
    {
        switch (type.Kind)
        {
            case HandleKind.TypeDefinition:
                return metadata.GetString(metadata.GetTypeDefinition((TypeDefinitionHandle)type).Name);
            case HandleKind.TypeReference:
                return metadata.GetString(metadata.GetTypeReference((TypeReferenceHandle)type).Name);
            case HandleKind.TypeSpecification:
                var signature = metadata.GetBlobReader(
                    metadata.GetTypeSpecification((TypeSpecificationHandle)type).Signature);
                if (signature.ReadSignatureTypeCode() != SignatureTypeCode.GenericTypeInstance)
                    return "";
                signature.ReadSignatureTypeCode();
                return TypeName(metadata, signature.ReadTypeHandle());
            default:
                return "";
        }
    }
}
