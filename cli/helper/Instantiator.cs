using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Bindings = System.Collections.Generic.Dictionary<System.Type, System.Type>;

namespace Inlinewatch.Helper;

/// <summary>Closes generic types and methods over types that meet their constraints.</summary>
sealed class Instantiator
{
    const int CandidatesTriedMax = 2000;

    // A value type comes first: its code is specialised, so it hides no call behind a lookup.
    static readonly Type[] Plain =
        { typeof(int), typeof(object), typeof(string), typeof(double), typeof(DayOfWeek) };

    readonly TypeCatalogue catalogue;
    readonly Dictionary<Type, Type> closedTypes = new();
    int tried;

    public Instantiator(Assembly assembly) => catalogue = new TypeCatalogue(assembly);

    /// <param name="named">Types that the user chose, by the name of the type parameter.</param>
    public MethodBase Close(MethodBase method, Dictionary<string, string> named)
    {
        Type type = method.DeclaringType;
        Type[] ofType = type?.GetGenericArguments() ?? Type.EmptyTypes;
        Type[] ofMethod = method.IsGenericMethod ? method.GetGenericArguments() : Type.EmptyTypes;
        Type[] parameters = ofType.Concat(ofMethod).ToArray();
        if (parameters.Length == 0)
            return method;

        bool reusable = ofMethod.Length == 0 && named.Count == 0;
        if (reusable && closedTypes.TryGetValue(type, out Type known))
            return MethodBase.GetMethodFromHandle(method.MethodHandle, known.TypeHandle);

        Bindings chosen = parameters.Where(parameter => named.ContainsKey(parameter.Name))
            .ToDictionary(parameter => parameter, parameter => catalogue.Parse(named[parameter.Name]));
        tried = 0;
        MethodBase closed = Solve(parameters, chosen)
            .Select(bound => Attempt(() => Apply(method, ofMethod, bound)))
            .FirstOrDefault(result => result != null);
        if (closed == null)
            throw new ArgumentException(chosen.Count > 0
                ? "the type arguments given do not meet its constraints"
                : "no type was found that meets its constraints; name one in --only");
        if (reusable)
            closedTypes[type] = closed.DeclaringType;
        return closed;
    }

    static MethodBase Apply(MethodBase method, Type[] ofMethod, Bindings bound)
    {
        if (method.DeclaringType is { IsGenericType: true } type)
            method = MethodBase.GetMethodFromHandle(method.MethodHandle, Substitute(type, bound).TypeHandle);
        if (ofMethod.Length == 0)
            return method;
        return ((MethodInfo)method).MakeGenericMethod(ofMethod.Select(each => bound[each]).ToArray());
    }

    /// <summary>Null where the runtime, which has the last word on constraints, refuses.</summary>
    static T Attempt<T>(Func<T> make) where T : class
    {
        try
        {
            return make();
        }
        catch (Exception problem) when (problem is ArgumentException or TypeLoadException
            or NotSupportedException or BadImageFormatException)
        {
            return null;
        }
    }

    // The most constrained parameter goes first, since a choice for it may fix the others.
    IEnumerable<Bindings> Solve(Type[] parameters, Bindings bound)
    {
        Type next = parameters.Where(parameter => !bound.ContainsKey(parameter))
            .OrderByDescending(parameter => Demands(parameter).Length).FirstOrDefault();
        if (next == null)
        {
            yield return bound;
            yield break;
        }
        foreach (Type candidate in Candidates(next, bound))
        {
            if (++tried > CandidatesTriedMax)
                yield break;
            var extended = new Bindings(bound) { [next] = candidate };
            if (!HasRequiredKind(next, candidate) ||
                !Demands(next).All(constraint => Meets(candidate, constraint, extended)))
                continue;
            foreach (Bindings solution in Solve(parameters, extended))
                yield return solution;
        }
    }

    static Type[] Demands(Type parameter) =>
        parameter.GetGenericParameterConstraints().Where(each => each != typeof(ValueType)).ToArray();

    IEnumerable<Type> Candidates(Type parameter, Bindings bound)
    {
        foreach (Type type in Plain)
            yield return type;
        foreach (Type constraint in Demands(parameter))
        {
            Type wanted = Attempt(() => Substitute(constraint, bound));
            IEnumerable<Type> found = catalogue.Implementations(constraint)
                .Where(type => HasRequiredKind(parameter, type))
                .SelectMany(type => Closings(type, wanted, constraint));
            foreach (Type type in found.Append(wanted).Where(type => type != null))
                yield return type;
        }
    }

    /// <summary>Comparer&lt;T&gt; for IComparer&lt;long&gt; is Comparer&lt;long&gt;, or else plain.</summary>
    static IEnumerable<Type> Closings(Type type, Type wanted, Type constraint)
    {
        if (!type.IsGenericTypeDefinition)
        {
            yield return type;
            yield break;
        }
        var implied = new Bindings();
        if (wanted != null)
            _ = TypeCatalogue.Supertypes(type).Any(supertype => TryUnify(supertype, wanted, implied));
        // A constraint that names the parameter itself, as IVector<TSelf, byte>, has no `wanted`.
        IEnumerable<Type> mentioned =
            constraint.GetGenericArguments().Where(each => !each.ContainsGenericParameters);
        foreach (Type filler in Plain.Take(2).Concat(mentioned))
            yield return Attempt(() => Substitute(type, implied, filler));
    }

    static bool HasRequiredKind(Type parameter, Type candidate)
    {
        bool Asks(GenericParameterAttributes flag) => parameter.GenericParameterAttributes.HasFlag(flag);

        if (candidate.IsValueType)
            return !Asks(GenericParameterAttributes.ReferenceTypeConstraint);
        if (Asks(GenericParameterAttributes.NotNullableValueTypeConstraint))
            return false;
        return !Asks(GenericParameterAttributes.DefaultConstructorConstraint) ||
            (!candidate.IsAbstract && candidate.GetConstructor(Type.EmptyTypes) != null);
    }

    /// <summary>Binds the parameters in the constraint that are still free.</summary>
    static bool Meets(Type candidate, Type constraint, Bindings bound)
    {
        if (!constraint.ContainsGenericParameters)
            return constraint.IsAssignableFrom(candidate);
        return TypeCatalogue.Supertypes(candidate).Any(each => TryUnify(constraint, each, bound));
    }

    static bool TryUnify(Type open, Type closed, Bindings bound)
    {
        var trial = new Bindings(bound);
        if (!Unify(open, closed, trial))
            return false;
        foreach (KeyValuePair<Type, Type> binding in trial)
            bound[binding.Key] = binding.Value;
        return true;
    }

    static bool Unify(Type open, Type closed, Bindings bound)
    {
        if (open.IsGenericParameter)
            return (bound.TryGetValue(open, out Type earlier) ? earlier : bound[open] = closed) == closed;
        if (open.IsArray && closed.IsArray)
            return Unify(open.GetElementType(), closed.GetElementType(), bound);
        if (!open.IsGenericType || !closed.IsGenericType)
            return open == closed;
        return open.GetGenericTypeDefinition() == closed.GetGenericTypeDefinition() &&
            open.GetGenericArguments()
                .Zip(closed.GetGenericArguments(), (left, right) => Unify(left, right, bound))
                .All(unified => unified);
    }

    static Type Substitute(Type type, Bindings bound, Type filler = null)
    {
        if (type.IsGenericParameter)
            return bound.TryGetValue(type, out Type chosen) ? chosen : filler ?? Plain[0];
        if (!type.ContainsGenericParameters)
            return type;
        if (type.IsArray)
            return Substitute(type.GetElementType(), bound, filler).MakeArrayType();
        return type.GetGenericTypeDefinition().MakeGenericType(
            type.GetGenericArguments().Select(each => Substitute(each, bound, filler)).ToArray());
    }
}
