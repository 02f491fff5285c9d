using System.Collections.Generic;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.Operations;
using Microsoft.CodeAnalysis.Text;
using Basic = Microsoft.CodeAnalysis.VisualBasic.Syntax;

// A place where the source itself calls a method. `Method` is null for a function pointer.
record WrittenCall(IOperation Operation, IMethodSymbol Method, TextSpan Characters)
{
    public SyntaxNode Node => Operation.Syntax;

    public bool Names(EmittedCall call) => Method switch
    {
        null => call.Name == Emitter.Indirect,
        { MethodKind: MethodKind.LocalFunction } => call.Name.Contains($">g__{Method.Name}|"),
        { MethodKind: MethodKind.Constructor or MethodKind.Conversion } =>
            call.Name == Method.MetadataName && call.Type == Method.ContainingType.MetadataName,
        _ => call.Name == Method.MetadataName,
    };
}

// Asks the semantic model for every call that a file spells out.
static class WrittenCalls
{
    public static List<WrittenCall> In(SemanticModel model) =>
    [
        .. from operation in Operations(model, model.SyntaxTree.GetRoot())
           where !operation.IsImplicit
           from method in Methods(model, operation)
           let characters = Characters(operation)
           where !characters.IsEmpty
           select new WrittenCall(operation, method, characters),
    ];

    static IEnumerable<IOperation> Operations(SemanticModel model, SyntaxNode node)
    {
        // Top-level statements share their node with the types that follow them.
        var operation = node.Parent == null ? null : model.GetOperation(node);
        return operation?.DescendantsAndSelf()
            ?? node.ChildNodes().SelectMany(child => Operations(model, child));
    }

    static IEnumerable<IMethodSymbol> Methods(SemanticModel model, IOperation operation)
    {
        if (operation is IFunctionPointerInvocationOperation)
            return [null];
        IEnumerable<ISymbol> members = operation switch
        {
            IInvocationOperation call => [call.TargetMethod],
            IObjectCreationOperation creation => [creation.Constructor],
            IDelegateCreationOperation { Syntax: BaseObjectCreationExpressionSyntax } creation =>
                ((INamedTypeSymbol)creation.Type).Constructors,
            ITypeParameterObjectCreationOperation =>
                model.Compilation.GetTypeByMetadataName("System.Activator").GetMembers("CreateInstance"),
            IPropertyReferenceOperation reference => [reference.Property],
            IImplicitIndexerReferenceOperation reference => [reference.IndexerSymbol],
            IEventReferenceOperation reference => [reference.Event],
            IConversionOperation conversion => Conversions(model, conversion),
            // Only the symbol of the syntax knows the operators of string and decimal.
            IBinaryOperation or IUnaryOperation or IIncrementOrDecrementOperation
                or ICompoundAssignmentOperation => [model.GetSymbolInfo(operation.Syntax).Symbol],
            _ => [],
        };
        return members.SelectMany(Accessors).OfType<IMethodSymbol>().Where(
            method => method.MethodKind != MethodKind.PropertySet || AssignmentTo(operation) != null);
    }

    public static IOperation AssignmentTo(IOperation target) => target.Parent switch
    {
        ITupleOperation tuple => AssignmentTo(tuple),
        IAssignmentOperation or IIncrementOrDecrementOperation or IEventAssignmentOperation
            when target.Parent.ChildOperations.First() == target => target.Parent,
        _ => null,
    };

    static IEnumerable<ISymbol> Conversions(SemanticModel model, IConversionOperation conversion)
    {
        if (conversion.OperatorMethod != null)
            return [conversion.OperatorMethod];
        // C# counts the conversions of spans and of decimal as built in, and calls them all the same.
        if (conversion.Type.Name is "Span" or "ReadOnlySpan")
            return new[] { conversion.Type, conversion.Operand.Type }
                .SelectMany(type => type?.GetMembers("op_Implicit") ?? []);
        return model.Compilation.GetSpecialType(SpecialType.System_Decimal).GetMembers()
            .OfType<IMethodSymbol>().Where(method => method.MethodKind == MethodKind.Conversion
                && Same(method.ReturnType, conversion.Type)
                && Same(method.Parameters[0].Type, conversion.Operand.Type));
    }

    static bool Same(ITypeSymbol plain, ITypeSymbol type) => type switch
    {
        INamedTypeSymbol { EnumUnderlyingType: { } number } => Same(plain, number),
        INamedTypeSymbol { Name: "Nullable", TypeArguments: [var value] } => Same(plain, value),
        _ => plain.SpecialType == type?.SpecialType,
    };

    static IEnumerable<ISymbol> Accessors(ISymbol member) => member switch
    {
        // An override may have only one of the accessors.
        IPropertySymbol property =>
            [property.GetMethod, property.SetMethod, .. Accessors(property.OverriddenProperty)],
        IEventSymbol handlers => [handlers.AddMethod, handlers.RemoveMethod],
        _ => [member],
    };

    static TextSpan Characters(IOperation operation) => operation.Syntax switch
    {
        InvocationExpressionSyntax call => NameIn(call.Expression) ?? call.ArgumentList.Span,
        ObjectCreationExpressionSyntax creation =>
            TextSpan.FromBounds(creation.SpanStart, (NameIn(creation.Type) ?? creation.Type.Span).End),
        ImplicitObjectCreationExpressionSyntax creation => creation.NewKeyword.Span,
        ConstructorInitializerSyntax initializer => initializer.ThisOrBaseKeyword.Span,
        PrimaryConstructorBaseTypeSyntax initializer => NameIn(initializer.Type).Value,
        ElementAccessExpressionSyntax element => element.ArgumentList.Span,
        ElementBindingExpressionSyntax or ImplicitElementAccessSyntax => operation.Syntax.Span,
        BinaryExpressionSyntax binary => binary.OperatorToken.Span,
        AssignmentExpressionSyntax assignment => assignment.OperatorToken.Span,
        PrefixUnaryExpressionSyntax unary => unary.OperatorToken.Span,
        PostfixUnaryExpressionSyntax unary => unary.OperatorToken.Span,
        CastExpressionSyntax cast => TextSpan.FromBounds(cast.SpanStart, cast.CloseParenToken.Span.End),
        var node => NameIn(node) ?? default,
    };

    static TextSpan? NameIn(SyntaxNode node) => node switch
    {
        SimpleNameSyntax name => name.Identifier.Span,
        QualifiedNameSyntax name => NameIn(name.Right),
        AliasQualifiedNameSyntax name => NameIn(name.Name),
        MemberAccessExpressionSyntax access => NameIn(access.Name),
        MemberBindingExpressionSyntax access => NameIn(access.Name),
        Basic.SimpleNameSyntax name => name.Identifier.Span,
        Basic.QualifiedNameSyntax name => NameIn(name.Right),
        Basic.MemberAccessExpressionSyntax access => NameIn(access.Name),
        Basic.InvocationExpressionSyntax call => NameIn(call.Expression),
        Basic.ObjectCreationExpressionSyntax creation => NameIn(creation.Type),
        _ => null,
    };
}
