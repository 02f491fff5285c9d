using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.Operations;
using Microsoft.CodeAnalysis.Text;
using Microsoft.CodeAnalysis.VisualBasic;

// Joins the calls that the semantic model finds in the source to the instructions that were emitted.
static class Truth
{
    // A line for each instruction that is written in source: the method's token, the IL offset,
    // and each place that it stands for, as line, column, end line and end column.
    public static void Print(string assembly, string[] arguments)
    {
        var compilation = arguments.Any(file => file.EndsWith(".vb"))
            ? CompileBasic(arguments) : CompileCSharp(arguments);
        using var output = new StreamWriter(Console.OpenStandardOutput());

        foreach (var file in new Emitter().Emit(compilation, assembly)
            .Where(call => call.Node != null).GroupBy(call => call.Node.SyntaxTree))
        {
            if (!compilation.ContainsSyntaxTree(file.Key))
                continue;
            var written = WrittenCalls.In(compilation.GetSemanticModel(file.Key));
            foreach (var (call, places) in Join([.. file], written))
                output.WriteLine($"{call.Method} {call.Offset} " + string.Join(' ',
                    places.Select(place => Format(file.Key, place.Characters)).Distinct()));
        }
    }

    static string Format(SyntaxTree tree, TextSpan characters)
    {
        var (start, end) = (tree.GetLineSpan(characters).Span.Start, tree.GetLineSpan(characters).Span.End);
        return $"{start.Line + 1},{start.Character + 1},{end.Line + 1},{end.Character + 1}";
    }

    static IEnumerable<(EmittedCall, WrittenCall[])> Join(EmittedCall[] emitted, List<WrittenCall> written)
    {
        var byNode = written.SelectMany(call => NodesOf(call).Select(node => (node, call)))
            .ToLookup(pair => pair.node, pair => pair.call);
        var exact = emitted.ToDictionary(call => call,
            call => byNode[call.Node].Where(place => place.Names(call)).ToArray());
        var claimed = exact.Values.SelectMany(places => places).Select(place => place.Operation).ToHashSet();

        foreach (var call in emitted)
        {
            var places = exact[call];
            // Some lowerings keep only a node around the call.
            if (places.Length == 0)
                places = [.. written.Where(place => call.Node.Span.Contains(place.Node.Span)
                    && place.Names(call) && !claimed.Contains(place.Operation)
                    && !InLambda(place.Node, call.Node))];
            if (places.Length > 0)
                yield return (call, places);
        }
    }

    // The nodes for which the code generator may emit the call.
    static IEnumerable<SyntaxNode> NodesOf(WrittenCall call)
    {
        bool assigns = call.Method?.MethodKind is MethodKind.PropertySet or MethodKind.EventAdd
            or MethodKind.EventRemove;
        var assignment = assigns ? WrittenCalls.AssignmentTo(call.Operation) : null;

        if (assignment?.Syntax is AssignmentExpressionSyntax
            { Left: TupleExpressionSyntax left, Right: TupleExpressionSyntax right })
            return left.Arguments.Zip(right.Arguments)
                .Where(pair => pair.First.Expression == call.Node).Select(pair => pair.Second.Expression);
        if (assignment != null)
            return [call.Node, assignment.Syntax];
        if (call.Operation is IDelegateCreationOperation creation)
            return [call.Node, creation.Target.Syntax];
        // A concatenation drops a character's ToString, and may then add it again.
        if (call.Operation is IInvocationOperation { Parent: IBinaryOperation, Instance: { } character }
            && character.Type.SpecialType == SpecialType.System_Char)
            return [call.Node, character.Syntax];
        return [call.Node];
    }

    static bool InLambda(SyntaxNode node, SyntaxNode within) =>
        node.AncestorsAndSelf().TakeWhile(around => around != within)
            .Any(around => around is AnonymousFunctionExpressionSyntax or LocalFunctionStatementSyntax);

    static SourceText Read(string path) => SourceText.From(File.ReadAllText(path), Encoding.UTF8);

    static IEnumerable<MetadataReference> References(CommandLineArguments arguments) =>
        arguments.MetadataReferences.Select(file => MetadataReference.CreateFromFile(file.Reference));

    static Compilation CompileCSharp(string[] words)
    {
        var arguments = CSharpCommandLineParser.Default.Parse(words, Environment.CurrentDirectory, null);
        var trees = arguments.SourceFiles.Select(
            file => CSharpSyntaxTree.ParseText(Read(file.Path), arguments.ParseOptions, file.Path));
        var blank = CSharpSyntaxTree.ParseText(Emitter.BlankText, arguments.ParseOptions,
            Emitter.BlankFile, Encoding.UTF8);

        return CSharpCompilation.Create(arguments.CompilationName, [.. trees, blank],
            References(arguments), arguments.CompilationOptions);
    }

    static Compilation CompileBasic(string[] words)
    {
        var arguments = VisualBasicCommandLineParser.Default.Parse(words, Environment.CurrentDirectory, null);
        var trees = arguments.SourceFiles.Select(
            file => VisualBasicSyntaxTree.ParseText(Read(file.Path), arguments.ParseOptions, file.Path));
        var blank = VisualBasicSyntaxTree.ParseText(Emitter.BlankText, arguments.ParseOptions,
            Emitter.BlankFile, Encoding.UTF8);

        return VisualBasicCompilation.Create(arguments.CompilationName, [.. trees, blank],
            References(arguments), arguments.CompilationOptions);
    }
}
