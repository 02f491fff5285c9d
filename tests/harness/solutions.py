"""A small solution whose library has a regression in its second version."""
import json

from harness import dotnet

APP = "System.Console.WriteLine(Pricer.Total(10));"
LIBRARY = """\
using System.Runtime.CompilerServices;
public static class Pricer {
#if NEW
    static int Round(long c) {
        try { return checked((int)(c % 5)); } catch (System.OverflowException) { return 0; }
    }
#else
    static int Round(long c) => (int)(c % 5);
#endif
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Total(int n) {
        long sum = 0;
        for (int i = 0; i < n; i++) sum += Round(i);
        return sum;
    }
#if BROKEN
    [ModuleInitializer] internal static void Start() => throw new System.Exception("no licence");
#endif
}
"""
REGRESSED = "Pricer.Round(long)"


def library(*defines, **options):
    return dotnet.build("Lib", {"Pricer.cs": LIBRARY}, library=True, defines=defines, **options)


def published(folder, *defines, **options):
    """App.dll with Lib.dll beside it, and the deps.json that MSBuild would write."""
    app = dotnet.build("App", {"App.cs": APP}, references=[library().dll]).copy_to(folder)
    library(*defines, **options).copy_to(folder)
    names = ("App", "Lib")
    app.dll.with_suffix(".deps.json").write_text(json.dumps({
        "runtimeTarget": {"name": "net"},
        "targets": {"net": {f"{name}/1.0": {"runtime": {f"{name}.dll": {}}} for name in names}},
        "libraries": {f"{name}/1.0": {"type": "project", "serviceable": False, "sha512": ""}
                      for name in names}}))
    return app


def write_project(folder, source, properties="", items=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{folder.name}.cs").write_text(source)
    if "<TargetFrameworks>" not in properties:
        properties += f"<TargetFramework>net{dotnet.CURRENT}.0</TargetFramework>"
    project = folder / f"{folder.name}.csproj"
    project.write_text(
        f'<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><NuGetAudit>false</NuGetAudit>'
        f'{properties}</PropertyGroup><ItemGroup>{items}</ItemGroup></Project>')
    return project


def write_solution(path, projects):
    path.write_text("<Solution>" + "".join(
        f'<Project Path="{project.relative_to(path.parent)}"/>' for project in projects)
        + "</Solution>")
    return path


def write_shop(folder):
    """Shop.slnx, with App and Lib. Returns the two projects."""
    reference = '<ProjectReference Include="../Lib/Lib.csproj"/>'
    projects = [write_project(folder / "App", APP, "<OutputType>Exe</OutputType>", reference),
                write_project(folder / "Lib", LIBRARY)]
    write_solution(folder / "Shop.slnx", projects)
    return projects


def regress(folder):
    (folder / "Lib" / "Lib.cs").write_text(f"#define NEW\n{LIBRARY}")
