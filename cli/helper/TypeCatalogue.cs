using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;

namespace Inlinewatch.Helper;

/// <summary>Finds types for type arguments: by what they implement, or by their C# name.</summary>
sealed class TypeCatalogue
{
    static readonly Dictionary<string, Type> Keywords = new()
    {
        ["bool"] = typeof(bool), ["byte"] = typeof(byte), ["sbyte"] = typeof(sbyte),
        ["char"] = typeof(char), ["short"] = typeof(short), ["ushort"] = typeof(ushort),
        ["int"] = typeof(int), ["uint"] = typeof(uint), ["long"] = typeof(long),
        ["ulong"] = typeof(ulong), ["nint"] = typeof(IntPtr), ["nuint"] = typeof(UIntPtr),
        ["float"] = typeof(float), ["double"] = typeof(double), ["decimal"] = typeof(decimal),
        ["string"] = typeof(string), ["object"] = typeof(object), ["__Canon"] = typeof(object),
    };

    readonly Assembly analyzed;
    readonly Dictionary<Assembly, Type[]> loaded = new();
    readonly Dictionary<Assembly, ILookup<Type, Type>> bySupertype = new();

    public TypeCatalogue(Assembly analyzed) => this.analyzed = analyzed;

    /// <summary>The type itself, its base types and its interfaces.</summary>
    public static IEnumerable<Type> Supertypes(Type type)
    {
        for (Type each = type; each != null; each = each.BaseType)
            yield return each;
        foreach (Type each in type.GetInterfaces())
            yield return each;
    }

    static Type Definition(Type type) => type.IsGenericType ? type.GetGenericTypeDefinition() : type;

    /// <summary>Those of the analysed assembly come first; within each, the concrete ones.</summary>
    public IEnumerable<Type> Implementations(Type constraint) =>
        new[] { analyzed, constraint.Assembly }.Distinct()
            .SelectMany(assembly => IndexOf(assembly)[Definition(constraint)]);

    ILookup<Type, Type> IndexOf(Assembly assembly)
    {
        if (bySupertype.TryGetValue(assembly, out ILookup<Type, Type> index))
            return index;
        return bySupertype[assembly] = TypesOf(assembly)
            .OrderBy(type => (type.IsAbstract ? 2 : 0) + (type.IsGenericType ? 1 : 0))
            .SelectMany(type => Supertypes(type).Select(Definition).Distinct(),
                (type, supertype) => (type, supertype))
            .ToLookup(pair => pair.supertype, pair => pair.type);
    }

    Type[] TypesOf(Assembly assembly)
    {
        if (loaded.TryGetValue(assembly, out Type[] types))
            return types;
        try
        {
            types = assembly.GetTypes();
        }
        catch (ReflectionTypeLoadException partly)
        {
            types = partly.Types.Where(type => type != null).ToArray();
        }
        return loaded[assembly] = types;
    }

    /// <summary>int, Item, Shop.Item, List&lt;int&gt;, (int, string), int[] or int?.</summary>
    public Type Parse(string text)
    {
        text = text.Trim();
        if (Keywords.TryGetValue(text, out Type keyword))
            return keyword;
        if (text.EndsWith("[]", StringComparison.Ordinal))
            return Parse(text.Substring(0, text.Length - 2)).MakeArrayType();
        if (text.EndsWith("?", StringComparison.Ordinal))
        {
            Type plain = Parse(text.Substring(0, text.Length - 1));
            return plain.IsValueType ? typeof(Nullable<>).MakeGenericType(plain) : plain;
        }

        int open = text.IndexOfAny(new[] { '<', '(' });
        if (open < 0 || open == text.Length - 1)
            return Find(text);
        Type[] arguments = SplitList(text.Substring(open + 1, text.Length - open - 2))
            .Select(Parse).ToArray();
        string name = open == 0 ? "System.ValueTuple" : text.Substring(0, open);
        return Find($"{name}`{arguments.Length}").MakeGenericType(arguments);
    }

    static IEnumerable<string> SplitList(string list)
    {
        int depth = 0;
        int start = 0;
        for (int i = 0; i < list.Length; i++)
        {
            if (list[i] is '<' or '(' or '[')
                depth++;
            else if (list[i] is '>' or ')' or ']')
                depth--;
            if (list[i] != ',' || depth > 0)
                continue;
            yield return list.Substring(start, i - start);
            start = i + 1;
        }
        yield return list.Substring(start);
    }

    Type Find(string name)
    {
        string suffix = "." + name.Replace('+', '.');
        foreach (Assembly assembly in AssembliesInReach())
        {
            Type[] found = TypesOf(assembly)
                .Where(type => assembly == analyzed || type.IsVisible)
                .Where(type => $".{type.FullName}".Replace('+', '.').EndsWith(suffix, StringComparison.Ordinal))
                .OrderBy(type => type.FullName.Length).ToArray();
            if (found.Length == 1 || (found.Length > 1 && found[0].FullName.Length == name.Length))
                return found[0];
            if (found.Length > 1)
                throw new ArgumentException($"the type {name} may be {found[0]} or {found[1]}");
        }
        throw new ArgumentException($"no type is named {name}");
    }

    IEnumerable<Assembly> AssembliesInReach()
    {
        yield return analyzed;
        yield return typeof(object).Assembly;
        foreach (Assembly assembly in analyzed.GetReferencedAssemblies().Select(TryLoad))
        {
            if (assembly != null)
                yield return assembly;
        }
    }

    static Assembly TryLoad(AssemblyName name)
    {
        try
        {
            return Assembly.Load(name);
        }
        catch (Exception problem) when (problem is IOException or BadImageFormatException)
        {
            return null;
        }
    }
}
