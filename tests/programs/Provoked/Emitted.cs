// Calls that take IL which C# cannot write, or too much of it. Much of this IL is invalid.
using System;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using static System.Reflection.Emit.OpCodes;

static class Emitted
{
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;
    static readonly Type Int = typeof(int), Void = typeof(void);
    static ModuleBuilder module;
    static TypeBuilder roots, callees;

    static ModuleBuilder NewModule(string name, params CustomAttributeBuilder[] attributes) =>
        AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), AssemblyBuilderAccess.Run, attributes)
            .DefineDynamicModule(name);

    // Each item is an opcode, or an opcode and its operand.
    static void Write(ILGenerator il, params object[] code)
    {
        foreach (object item in code)
            switch (item)
            {
                case OpCode opcode: il.Emit(opcode); break;
                case (OpCode opcode, MethodInfo method): il.Emit(opcode, method); break;
                case (OpCode opcode, byte number): il.Emit(opcode, number); break;
                case object[] run: Write(il, run); break;
                case Action<ILGenerator> action: action(il); break;
                default: throw new ArgumentException($"{item}");
            }
    }

    static object[] Repeat(int count, params object[] code) => Enumerable.Repeat<object>(code, count).ToArray();

    static MethodBuilder Define(TypeBuilder type, string name, Type result, Type[] parameters, params object[] code)
    {
        var method = type.DefineMethod(name, Static, result, parameters);
        Write(method.GetILGenerator(), code);
        return method;
    }

    static MethodBuilder Forced(string name, Type result, Type[] parameters, params object[] code)
    {
        var method = Define(callees, name, result, parameters, code);
        method.SetImplementationFlags(MethodImplAttributes.AggressiveInlining);
        return method;
    }

    // A root named after the callee, which pushes the arguments and calls it.
    static void Calls(MethodInfo callee, params object[] arguments) =>
        Define(roots, callee.Name, Void, [typeof(int).MakeByRefType(), typeof(nint), typeof(object)],
               arguments, (Call, callee), callee.ReturnType == Void ? Nop : Pop, Ret);

    static void Limits()
    {
        Calls(Forced("Arguments", Void, [.. Enumerable.Repeat(Int, 33)], Ret), Repeat(33, Ldc_I4_0));
        Calls(Forced("Locals", Void, [], Repeat(33, (ILGenerator il) => { il.DeclareLocal(Int); }), Ret));
        Calls(Define(callees, "Stack", Int, [], Repeat(17, Ldc_I4_1), Repeat(16, Add), Ret));


        var chain = Forced("Link", Void, [], Ret);
        for (int depth = 1; depth <= 21; depth++)
            chain = Forced($"Link{depth}", Void, [], (Call, chain), Ret);
        Calls(Forced("Depth", Void, [], (Call, chain), Ret));

        var large = Forced("Large", Int, [Int], Ldarg_0, Repeat(200, Ldarg_0, Add), Repeat(2000, Nop), Ret);
        var unforced = Define(callees, "Unforced", Int, [Int], Ldarg_0, (Call, large), Ret);
        Calls(Define(callees, "Budget", Int, [Int], Ldarg_0, (Call, unforced), Ret), Ldc_I4_1);
    }

    static void Instructions()
    {
        var plain = Forced("Plain", Void, [], Ret);
        Calls(Forced("TailInCallee", Void, [], Tailcall, (Call, plain), Ret));
        Define(roots, "Tail", Void, [], Tailcall, (Call, plain), Ret);
        Calls(Forced("Jump", Void, [], (Jmp, plain)));
        Calls(Forced("Leave", Void, [], (Leave_S, (byte)0), Ret));
        Calls(Forced("Endfinally", Void, [], Endfinally));
        Calls(Forced("Endfilter", Void, [], Ldc_I4_0, Endfilter));
        Calls(Forced("NoSuchArgument", Int, [], Ldarg_3, Ret));
        Calls(Forced("NoSuchLocal", Int, [], Ldloc_3, Ret));
        Calls(Forced("Underflow", Void, [], Pop, Ret));
        Calls(Forced("NoSuchToken", Void, [], (ILGenerator il) => il.Emit(Call, 0x0affffff), Ret));
        Calls(Forced("VirtualAddress", typeof(nint), [typeof(object)], Ldarg_0,
                     (Ldvirtftn, typeof(Box).GetMethod("Read")), Ret), Ldarg_2);
    }

    static void Mismatches()
    {
        Calls(Forced("ReferenceForInteger", Void, [typeof(nint)], Ret), Ldarg_0);
        Calls(Forced("ObjectForReference", Void, [Int.MakeByRefType()], Ret), Ldarg_2);
        Define(roots, "IntegerForThis", Int, [typeof(nint)], Ldarg_0, (Call, typeof(Box).GetMethod("Read")), Ret);
        Calls(Forced("WrongResult", Int, [typeof(object)], Ldarg_0, Ret), Ldarg_2);
    }

    static void Replaced()
    {
        var type = module.DefineType("Replacing", TypeAttributes.Public);
        var methods = new[] { "Replaced", "Replacement" }.Select(name =>
            type.DefineMethod(name, MethodAttributes.Public | MethodAttributes.Virtual, Void, [])).ToArray();
        foreach (var method in methods)
            Write(method.GetILGenerator(), Ret);
        type.DefineMethodOverride(methods[1], methods[0]);
        Calls(type.CreateType().GetMethod("Replaced"), Ldarg_2);
    }

    // The assembly of the roots does not wrap what is thrown.
    static void OtherAssembly()
    {
        var compatibility = typeof(RuntimeCompatibilityAttribute);
        var wraps = compatibility.GetProperty(nameof(RuntimeCompatibilityAttribute.WrapNonExceptionThrows));
        var type = NewModule("Wrapping", new CustomAttributeBuilder(compatibility.GetConstructor([]), [], [wraps], [true]))
            .DefineType("Wrapping", TypeAttributes.Public);
        Define(type, "Wrapping", Void, [], (ILGenerator il) =>
        {
            il.BeginExceptionBlock();
            il.BeginCatchBlock(typeof(object));
            il.Emit(Pop);
            il.EndExceptionBlock();
        }, Ret);
        Calls(type.CreateType().GetMethod("Wrapping"));
    }

    public static Type Build()
    {
        module = NewModule("Emitted");
        roots = module.DefineType("Emitted", TypeAttributes.Public);
        callees = module.DefineType("Callees", TypeAttributes.Public);
        Limits();
        Instructions();
        Mismatches();
        Replaced();
        OtherAssembly();
        callees.CreateType();
        return roots.CreateType();
    }

    public static void RunDynamicMethod()
    {
        var inner = new DynamicMethod("Inner", Void, []);
        var outer = new DynamicMethod("Outer", Void, []);
        Write(inner.GetILGenerator(), Ret);
        Write(outer.GetILGenerator(), (Call, (MethodInfo)inner), Ldc_I4_0,
              (Call, typeof(Written).GetMethod(nameof(Written.Marked))), Pop, Ret);
        outer.CreateDelegate<Action>()();
    }
}
