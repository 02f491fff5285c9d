using System.Collections.Immutable;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;

/// <summary>A type as its element code in hexadecimal, followed by what it is made of.</summary>
sealed class SignatureText : ISignatureTypeProvider<string, object>
{
    public static readonly SignatureText Provider = new();

    public static string Token(EntityHandle handle) =>
        (handle.IsNil ? 0 : MetadataTokens.GetToken(handle)).ToString("x8");

    public static string List(ImmutableArray<string> types) => $"({string.Join(",", types)})";

    public static string Method(MethodSignature<string> method) =>
        $"{method.Header.RawValue & 0xf}:{(method.Header.IsInstance ? 1 : 0)}:" +
        $"{method.GenericParameterCount}:{method.RequiredParameterCount}:" +
        $"{method.ReturnType}{List(method.ParameterTypes)}";

    // A modifier has no element code of its own.
    static string Named(EntityHandle handle, byte kind) =>
        kind == 0 ? Token(handle) : $"{kind:x}#{Token(handle)}";

    public string GetTypeFromDefinition(MetadataReader _, TypeDefinitionHandle type, byte kind) =>
        Named(type, kind);

    public string GetTypeFromReference(MetadataReader _, TypeReferenceHandle type, byte kind) =>
        Named(type, kind);

    public string GetTypeFromSpecification(
        MetadataReader _, object context, TypeSpecificationHandle type, byte kind) =>
        Named(type, kind);

    public string GetModifiedType(string modifier, string type, bool required) =>
        $"{(required ? "modreq" : "modopt")} {modifier} {type}";

    public string GetGenericInstantiation(string type, ImmutableArray<string> arguments) =>
        $"15 {type}{List(arguments)}";

    public string GetPrimitiveType(PrimitiveTypeCode code) => $"{(int)code:x}";
    public string GetPointerType(string element) => $"f {element}";
    public string GetByReferenceType(string element) => $"10 {element}";
    public string GetGenericTypeParameter(object context, int index) => $"13/{index}";
    public string GetArrayType(string element, ArrayShape shape) => $"14/{shape.Rank} {element}";
    public string GetFunctionPointerType(MethodSignature<string> method) => $"1b {Method(method)}";
    public string GetSZArrayType(string element) => $"1d {element}";
    public string GetGenericMethodParameter(object context, int index) => $"1e/{index}";
    public string GetPinnedType(string element) => $"pinned {element}";
}
