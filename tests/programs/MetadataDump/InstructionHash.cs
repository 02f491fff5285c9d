using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;

/// <summary>Hashes each instruction as the runtime's own table of opcodes describes it.</summary>
static class InstructionHash
{
    public const ulong Start = 0xcbf29ce484222325;

    static readonly Dictionary<ushort, OpCode> Codes = typeof(OpCodes).GetFields()
        .Select(field => (OpCode)field.GetValue(null)).ToDictionary(code => (ushort)code.Value);

    static ulong Mix(ulong hash, long value) => (hash ^ (ulong)value) * 0x100000001b3;

    public static ulong MixBytes(ulong hash, ReadOnlySpan<byte> bytes)
    {
        foreach (byte value in bytes)
            hash = Mix(hash, value);
        return hash;
    }

    static readonly Dictionary<StackBehaviour, byte> Slots = Enum.GetValues<StackBehaviour>()
        .ToDictionary(behaviour => behaviour, behaviour => behaviour switch
        {
            StackBehaviour.Varpop or StackBehaviour.Varpush => byte.MaxValue,
            StackBehaviour.Pop0 or StackBehaviour.Push0 => (byte)0,
            _ => (byte)behaviour.ToString().Split('_').Length,
        });

    public static ulong Of(MetadataReader metadata, BlobReader il)
    {
        ulong hash = Start;
        while (il.RemainingBytes > 0)
        {
            hash = Mix(hash, il.Offset);
            byte first = il.ReadByte();
            OpCode code = Codes[first == 0xfe ? (ushort)(0xfe00 | il.ReadByte()) : first];
            foreach (char letter in code.Name)
                hash = Mix(hash, letter);
            hash = Mix(Mix(hash, Slots[code.StackBehaviourPop]), Slots[code.StackBehaviourPush]);
            hash = MixOperand(hash, metadata, code, ref il);
        }
        return hash;
    }

    static ulong MixOperand(ulong hash, MetadataReader metadata, OpCode code, ref BlobReader il)
    {
        if (code.OperandType == OperandType.InlineSwitch)
        {
            int count = il.ReadInt32();
            int next = il.Offset + 4 * count;
            for (int i = 0; i < count; i++)
                hash = Mix(hash, next + il.ReadInt32());
            return hash;
        }
        if (code.OperandType == OperandType.InlineString)
        {
            var text = MetadataTokens.UserStringHandle(il.ReadInt32() & 0xffffff);
            foreach (char unit in metadata.GetUserString(text))
                hash = Mix(Mix(hash, unit & 0xff), unit >> 8);
            return hash;
        }
        return Mix(hash, code.OperandType switch
        {
            OperandType.InlineNone => 0,
            OperandType.ShortInlineI when code == OpCodes.Ldc_I4_S => il.ReadSByte(),
            OperandType.ShortInlineI or OperandType.ShortInlineVar => il.ReadByte(),
            OperandType.InlineVar => il.ReadUInt16(),
            OperandType.InlineI => il.ReadInt32(),
            OperandType.InlineI8 or OperandType.InlineR => il.ReadInt64(),
            OperandType.ShortInlineR => BitConverter.DoubleToInt64Bits(il.ReadSingle()),
            OperandType.ShortInlineBrTarget => il.ReadSByte() + il.Offset,
            OperandType.InlineBrTarget => il.ReadInt32() + il.Offset,
            _ => il.ReadUInt32(),
        });
    }
}
