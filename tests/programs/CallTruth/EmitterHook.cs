using System;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

// Roslyn's code generator knows the syntax node behind each token that it emits, but has no API
// that tells. So a copy of it gets a static delegate, which EmitToken calls first.
static class EmitterHook
{
    public const string Builder = "Microsoft.CodeAnalysis.CodeGen.ILBuilder";
    public const string Field = "OnToken";

    public static void Install(string original, string copy)
    {
        using var module = ModuleDefinition.ReadModule(original);
        var builder = module.GetType(Builder);
        var action = typeof(Action<object, object>);
        var field = new FieldDefinition(Field, FieldAttributes.Public | FieldAttributes.Static,
            module.ImportReference(action));
        var invoke = module.ImportReference(action.GetMethod("Invoke"));

        builder.Fields.Add(field);
        foreach (var method in builder.Methods.Where(method => method.Name == "EmitToken"))
        {
            var node = method.Parameters.FirstOrDefault(p => p.ParameterType.Name == "SyntaxNode");
            if (node == null)
                continue;
            var code = method.Body.Instructions;
            code.Insert(0, Instruction.Create(OpCodes.Ldsfld, field));
            code.Insert(1, Instruction.Create(OpCodes.Ldarg_0));
            code.Insert(2, Instruction.Create(OpCodes.Ldarg, node));
            code.Insert(3, Instruction.Create(OpCodes.Callvirt, invoke));
        }
        // The precompiled code is dropped.
        module.Attributes = ModuleAttributes.ILOnly;
        module.Architecture = TargetArchitecture.I386;
        module.Write(copy);
    }
}
