"""A library with one regression, whose names and source are markup in every format."""
import json

from harness import dotnet
from harness.daemon import inlinewatch

FILE = "src/<b>Price, 100%.cs"
HOSTILE = "<img src=x> @all `|** [a](b) {0} </script> -> #1 %0A\n::error::"
# No C# name can be that, so it takes this one's place in the compiled file.
PLACEHOLDER = "R" * len(HOSTILE)
SECRET = "not for reviewers"
SOURCE = f"""\
public static class Pricer {{
    public static long Total(int n) {{
        // </script><img src=x onerror=alert(1)> <!-- {SECRET}
        return {PLACEHOLDER}(n) + 1L;
    }}
    static int {PLACEHOLDER}(long c)
#if NEW
    {{ try {{ return checked((int)(c % 5)); }} catch (System.OverflowException) {{ return 0; }} }}
#else
    => (int)(c % 5);
#endif
}}
"""
CALL_LINE, CALLEE_LINE = 4, 8


def analyze(program, db, *arguments, **options):
    inlinewatch("analyze", "--quiet", "--db", db, program.dll, *arguments, **options)
    return db


def library(*defines, prefix="", mapped="/_/src", options=(), **more):
    return dotnet.build("Lib", {FILE.removeprefix("src/"): prefix + SOURCE}, library=True,
                        defines=defines, options=["-embed", *options], mapped=mapped, **more)


def hostile_library(folder, *defines, **options):
    program = library(*defines, **options).copy_to(folder)
    program.dll.write_bytes(
        program.dll.read_bytes().replace(PLACEHOLDER.encode(), HOSTILE.encode()))
    return program


def app_with_package(folder, version, runtime):
    """App calls the package Lib, whose second version is no longer inlined."""
    body = "{ try { return 9 / x; } catch { return 0; } }" if version > "2" else "=> x + 1;"
    source = f"""
        [assembly: System.Reflection.AssemblyInformationalVersion("{version}+0a1b2c")]
        public static class Lib {{ public static int Step(int x) {body} }}"""
    package = dotnet.build("Lib", {"Lib.cs": source}, library=True, runtime=8, mapped="/_/src")
    app = dotnet.build("App", {"App.cs": """
        using System.Linq;
        System.Console.WriteLine(Lib.Step(args.Length));
        System.Console.WriteLine($"{args.Sum(a => int.Parse(a))} {System.DateTime.Now.Year}");
        System.Console.WriteLine(new System.Text.StringBuilder().Append(args[0].Trim()).Append(1));
        """}, runtime=runtime, references=[package.dll], mapped="/_/app").copy_to(folder)
    kinds = {"App": "project", "Lib": "package"}
    app.dll.with_suffix(".deps.json").write_text(json.dumps({
        "runtimeTarget": {"name": "net"},
        "targets": {"net": {f"{name}/{version}": {"runtime": {f"{name}.dll": {}}}
                            for name in kinds}},
        "libraries": {f"{name}/{version}": {"type": kind, "serviceable": False, "sha512": ""}
                      for name, kind in kinds.items()}}))
    return app


class Shop:
    """Both versions in one database, with the first's baseline and a rule that the second fails."""

    def __init__(self, folder):
        self.folder = folder
        self.db, self.baseline = folder / "shop.db", folder / "inlining.baseline"
        self.rules = folder / "inlining.rules"
        self.rules.write_text("inlined Pricer.Total -> *\n")
        analyze(hostile_library(folder / "old"), self.db, "--label", "1.0")
        self.run("baseline", "--output", self.baseline)
        analyze(hostile_library(folder / "new", "NEW"), self.db, "--label", "</script><b>1.1")

    def run(self, command, *arguments, **options):
        return inlinewatch(command, "--db", self.db, *arguments, cwd=self.folder, **options)

    def commands(self):
        """Each with its exit status."""
        return [(("diff",), 0),
                (("diff", "--baseline", self.baseline.name, "--fail-on", "regression"), 1),
                (("findings", "--fail-on", "any"), 1),
                (("check", self.rules), 1)]
