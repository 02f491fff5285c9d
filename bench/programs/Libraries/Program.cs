// Workloads on real libraries. `Libraries NAME [SCALE]` runs one, for a second or two at scale 1.
// Inputs are the same in each run, and the last line is a checksum of the results.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Text;

static class Inputs
{
    static readonly Random random = new(18);
    static readonly string[] vocabulary = Enumerable.Range(0, 2000).Select(_ => NewWord()).ToArray();

    static string NewWord() =>
        new(random.GetItems<char>("eeeetttaaooiinnsshrdlcumwfgypbvk", random.Next(2, 10)));

    // As in prose, a few words are much more common than the rest.
    public static string Word() => vocabulary[random.Next(random.Next(vocabulary.Length) + 1)];
    public static string Words(int count) => Repeat(count, _ => Word(), " ");
    public static int Number() => random.Next(100000);
    public static byte[] Prose(int words) => Encoding.ASCII.GetBytes(Words(words));
    // Prose packs into matches. Machine code has more single bytes, and so more symbols to decode.
    public static byte[] Binary(int size) => File.ReadAllBytes(typeof(object).Assembly.Location)[..size];
    // Base64 of random bytes has next to no matches, so nearly every byte is a symbol.
    public static byte[] Base64(int size) => random.GetItems<byte>(
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"u8, size);

    public static string Repeat(int count, Func<int, string> part, string separator = "") =>
        string.Join(separator, Enumerable.Range(0, count).Select(part));

    public static string Html() => "<!DOCTYPE html><html><body>" + Repeat(400, i =>
        $"<div class=\"{Word()}\" id=\"n{i}\"><h2>{Words(3)}</h2><p>{Words(25)} &amp; " +
        $"<a href=\"/{Word()}\">{Words(2)}</a></p><ul><li>{Word()}<li><b>{Word()}</b></ul></div>\n");
}

// Each prepares its input, and returns the step to repeat.
static class Workloads
{
    public static Func<long> Inflater(byte[] data)
    {
        var packed = new MemoryStream();
        using (var deflate = new DeflateStream(packed, CompressionLevel.Optimal, leaveOpen: true))
            deflate.Write(data);
        byte[] input = packed.ToArray(), output = new byte[1 << 16];
        return () =>
        {
            var inflater = new ICSharpCode.SharpZipLib.Zip.Compression.Inflater(noHeader: true);
            inflater.SetInput(input);
            while (inflater.Inflate(output) > 0) { }
            return inflater.TotalOut;
        };
    }

    public static Func<long> Deflater()
    {
        byte[] input = Inputs.Prose(30000), output = new byte[1 << 16];
        return () =>
        {
            var deflater = new ICSharpCode.SharpZipLib.Zip.Compression.Deflater(3);
            deflater.SetInput(input);
            deflater.Finish();
            while (!deflater.IsFinished)
                deflater.Deflate(output);
            return deflater.TotalOut;
        };
    }

    public static Func<long> AngleSharp()
    {
        string html = Inputs.Html();
        var parser = new AngleSharp.Html.Parser.HtmlParser();
        return () => parser.ParseDocument(html).Body.ChildElementCount;
    }

    public static Func<long> AgilityPack()
    {
        string html = Inputs.Html();
        return () =>
        {
            var document = new HtmlAgilityPack.HtmlDocument();
            document.LoadHtml(html);
            return document.DocumentNode.Descendants().Count();
        };
    }

    public static Func<long> Markdown()
    {
        string text = Inputs.Repeat(300, _ =>
            $"## {Inputs.Words(3)}\n\n{Inputs.Words(20)} *{Inputs.Word()}* `{Inputs.Word()}` " +
            $"[{Inputs.Word()}](/{Inputs.Word()})\n\n- {Inputs.Words(5)}\n- **{Inputs.Word()}**\n\n");
        return () => Markdig.Markdown.ToHtml(text).Length;
    }

    public static Func<long> Json()
    {
        string text = "[" + Inputs.Repeat(2000, i =>
            $"{{\"id\": {i}, \"name\": \"{Inputs.Words(3)}\", \"price\": {Inputs.Number()}.5, " +
            $"\"tags\": [\"{Inputs.Word()}\", true, null]}}", ",\n") + "]";
        return () =>
        {
            using var reader = new Newtonsoft.Json.JsonTextReader(new StringReader(text));
            long tokens = 0;
            while (reader.Read())
                tokens++;
            return tokens;
        };
    }

    public static Func<long> Yaml()
    {
        string text = Inputs.Repeat(500, i =>
            $"- id: {i}\n  name: {Inputs.Words(3)}\n  tags: [{Inputs.Word()}, \"{Inputs.Word()}\"]\n");
        return () =>
        {
            var parser = new YamlDotNet.Core.Parser(new StringReader(text));
            long events = 0;
            while (parser.MoveNext())
                events++;
            return events;
        };
    }

    public static Func<long> Script()
    {
        var engine = new Jint.Engine().Execute(
            "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }" +
            "function work() { const a = []; for (let i = 0; i < 3000; i++) a.push(i * 7 % 101);" +
            " return a.filter(x => x & 1).length + fib(16); }");
        return () => (long)Jint.JsValueExtensions.AsNumber(engine.Invoke("work"));
    }

    public static Func<long> Cipher()
    {
        var engine = new Org.BouncyCastle.Crypto.Engines.TwofishEngine();
        engine.Init(true, new Org.BouncyCastle.Crypto.Parameters.KeyParameter(new byte[32]));
        byte[] data = new byte[1 << 18];
        return () =>
        {
            for (int at = 0; at < data.Length; at += 16)
                engine.ProcessBlock(data, at, data, at);
            return data[^1];
        };
    }
}

static class Program
{
    static readonly Dictionary<string, (Func<Func<long>> Prepare, int Steps)> workloads = new()
    {
        ["inflater"] = (() => Workloads.Inflater(Inputs.Prose(150000)), 200),
        ["inflater-binary"] = (() => Workloads.Inflater(Inputs.Binary(1 << 20)), 150),
        ["inflater-base64"] = (() => Workloads.Inflater(Inputs.Base64(1 << 20)), 200),
        ["deflater"] = (Workloads.Deflater, 300),
        ["anglesharp"] = (Workloads.AngleSharp, 200),
        ["agilitypack"] = (Workloads.AgilityPack, 200),
        ["markdig"] = (Workloads.Markdown, 400),
        ["json"] = (Workloads.Json, 800),
        ["yaml"] = (Workloads.Yaml, 250),
        ["jint"] = (Workloads.Script, 600),
        ["twofish"] = (Workloads.Cipher, 600),
    };

    static void Main(string[] args)
    {
        var (prepare, steps) = workloads[args[0]];
        double scale = args.Length > 1 ? double.Parse(args[1], CultureInfo.InvariantCulture) : 1;
        Func<long> step = prepare();
        long checksum = 0;
        for (int i = 0; i < steps * scale; i++)
            checksum += step();
        Console.WriteLine(checksum);
    }
}
