"""Builds .NET programs for the tests, and fetches runtimes, packages and tools. All is cached."""
import functools
import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness.child import run
from harness.paths import PROGRAMS, cached

CURRENT = 10
OTHER_RUNTIMES = {6: "6.0.36", 8: "8.0.22", 9: "9.0.18", 11: "11.0.0"}
ALL_RUNTIMES = tuple(sorted((*OTHER_RUNTIMES, CURRENT)))
# The SDK's compiler runs on no older runtime, and does not know a newer one's features.
OLDER_COMPILER = "4.14.0"
NEWER_COMPILER = "5.12.0"
RUNTIME_ASYNC = "-features:runtime-async=on"
TOOL_VERSIONS = {
    "dotnet-counters": "10.0.750501",
    "dotnet-trace": "10.0.750501",
    "ilspycmd": "9.1.0.7988",
    "PowerShell": "7.6.10",
}
TRACE_EVENT = ("Microsoft.Diagnostics.Tracing.TraceEvent", "3.2.8")
CORE = "Microsoft.NETCore.App"
ASPNET = "Microsoft.AspNetCore.App"

# Every method is optimised at its first call.
UNTIERED = {"DOTNET_TieredCompilation": "0"}
# The same, and the framework is compiled too.
JIT_STORM = {**UNTIERED, "DOTNET_ReadyToRun": "0"}
# Build tools stay out of every daemon's sight, and leave no server behind.
BUILD_TOOL = {"DOTNET_EnableDiagnostics": "0", "DOTNET_NOLOGO": "1", "DOTNET_TieredPGO": "0",
              "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "MSBUILDDISABLENODEREUSE": "1",
              "UseSharedCompilation": "false"}


@dataclass(frozen=True)
class Program:
    dll: Path
    runtime: int = CURRENT

    @property
    def folder(self):
        return self.dll.parent

    def command(self, *arguments):
        """Runs on this program's runtime, whichever one it was built for."""
        return [host(self.runtime), "exec", "--roll-forward", "Major", self.dll, *arguments]

    def copy_to(self, folder):
        """A copy that a test may damage, replace or delete."""
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Program(Path(folder) / self.dll.name, self.runtime)


def _newest(folder, major):
    versions = [path for path in folder.glob(f"{major}.*") if "-" not in path.name]
    return max(versions, key=lambda path: [int(number) for number in path.name.split(".")])


@functools.cache
def sdk_root():
    found = shutil.which("dotnet")
    assert found, "no dotnet on PATH: scripts/test installs it"
    return Path(found).resolve().parent


def sdk_folder():
    return _newest(sdk_root() / "sdk", CURRENT)


def compiler(runtime=CURRENT, name="csc.dll"):
    """The C# compiler of that runtime's time, or with "vbc.dll" that of Visual Basic."""
    if runtime == CURRENT:
        return Program(sdk_folder() / "Roslyn" / "bincore" / name)
    version = OLDER_COMPILER if runtime < CURRENT else NEWER_COMPILER
    toolset = package("Microsoft.Net.Compilers.Toolset", version)
    return Program(toolset / "tasks" / "netcore" / "bincore" / name, runtime)


def package(name, version):
    """The unpacked folder of one NuGet package, without its dependencies."""
    def download(folder):
        (folder / "download.csproj").write_text(
            f'<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>'
            f'<TargetFramework>net{CURRENT}.0</TargetFramework></PropertyGroup><ItemGroup>'
            f'<PackageDownload Include="{name}" Version="[{version}]"/></ItemGroup></Project>')
        run(["dotnet", "restore", "--packages", folder, "-p:NuGetAudit=false"], BUILD_TOOL,
            cwd=folder, seconds=900)
        run(["chmod", "-R", "a+rX", folder])
    return cached(f"package-{name}-{version}", download) / name.lower() / version


def tool(name, runtime=CURRENT):
    """A .NET tool of TOOL_VERSIONS."""
    version = TOOL_VERSIONS[name]

    def install(folder):
        run(["dotnet", "tool", "install", name, "--version", version, "--tool-path", folder],
            BUILD_TOOL, seconds=900)
    store = cached(f"tool-{name}-{version}", install) / ".store"
    entry = "unix/pwsh.dll" if name == "PowerShell" else f"{name}.dll"
    return Program(min(store.glob(f"**/tools/**/{entry}")), runtime)


@functools.cache
def runtime_root(runtime=CURRENT):
    """A DOTNET_ROOT that holds that major version of both shared frameworks."""
    if runtime == CURRENT:
        return sdk_root()
    version = OTHER_RUNTIMES[runtime]
    machine = "linux-arm64" if os.uname().machine == "aarch64" else "linux-x64"

    def assemble(root):
        shutil.copy(sdk_root() / "dotnet", root)
        shutil.copytree(sdk_root() / "host", root / "host")
        for framework in (CORE, ASPNET):
            pack = package(f"{framework}.Runtime.{machine}", version) / "runtimes" / machine
            destination = root / "shared" / framework / version
            destination.mkdir(parents=True)
            for file in (*pack.glob("lib/*/*.*"), *pack.glob("native/*")):
                os.link(file, destination / file.name)
    return cached(f"runtime-{version}", assemble)


def host(runtime=CURRENT):
    return runtime_root(runtime) / "dotnet"


def framework_folder(runtime=CURRENT, framework=CORE):
    return _newest(runtime_root(runtime) / "shared" / framework, runtime)


def reference_assemblies(runtime=CURRENT, framework=CORE):
    if runtime == CURRENT:
        pack = _newest(sdk_root() / "packs" / f"{framework}.Ref", runtime)
    else:
        pack = package(f"{framework}.Ref", OTHER_RUNTIMES[runtime])
    return sorted(pack.glob("ref/*/*.dll"))


def _read_sources(name, sources):
    if sources is not None:
        return sources
    folder = PROGRAMS / name
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir()) if path.is_file()}


def write_sources(folder, sources):
    folder.mkdir()
    for file_name, text in sources.items():
        (folder / file_name).write_bytes(text if isinstance(text, bytes) else text.encode())


def _cache_name(name, *inputs):
    digest = hashlib.sha256(repr((sdk_folder(), inputs)).encode()).hexdigest()
    return f"program-{name.replace('/', '-')}-{digest[:16]}"


def write_runtime_config(dll, runtime, frameworks):
    options = {
        "tfm": f"net{runtime}.0",
        "frameworks": [{"name": name, "version": f"{runtime}.0.0"} for name in frameworks],
        "configProperties": {"System.Globalization.Invariant": True},
    }
    dll.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))


def build(name, sources=None, runtime=CURRENT, assembly=None, defines=(), references=(),
          aspnet=False, library=False, optimize=True, pdb="portable", options=(), mapped=None):
    """Compiles tests/programs/NAME/*.cs, or `sources` ({file name: text}), without MSBuild.

    `references` are assemblies, copied beside the result. `pdb` is portable, embedded or None.
    `options` go to the compiler. The PDB names the sources in program.folder.parent / "src",
    or else in the folder `mapped`.
    """
    sources = _read_sources(name, sources)
    assembly = assembly or Path(name).name
    frameworks = [CORE, ASPNET] if aspnet else [CORE]
    references = [Path(reference) for reference in references]
    arguments = [
        "-nologo", "-noconfig", "-deterministic", "-unsafe", "-langversion:latest",
        f"-target:{'library' if library else 'exe'}", f"-optimize{'+' if optimize else '-'}",
        f"-debug:{pdb}" if pdb else "-debug-", *(f"-define:{symbol}" for symbol in defines),
        *(f"-reference:{file}" for file in references), *options,
        *(f"-reference:{file}" for framework in frameworks
          for file in reference_assemblies(runtime, framework)),
    ]

    def make(folder):
        write_sources(folder / "src", sources)
        dll = folder / "bin" / f"{assembly}.dll"
        dll.parent.mkdir()
        files = sorted((folder / "src").glob("*.cs"))
        path_map = [f"-pathmap:{folder / 'src'}={mapped}"] if mapped else []
        run(compiler(max(runtime, CURRENT)).command(
            *arguments, *path_map, f"-out:{dll}", *(f'"{file}"' if "," in file.name else file
                                                    for file in files)),
            BUILD_TOOL, cwd=folder / "src")
        write_runtime_config(dll, runtime, frameworks)
        for reference in references:
            for file in (reference, reference.with_suffix(".pdb")):
                if file.exists():
                    shutil.copy(file, dll.parent)
    folder = cached(_cache_name(name, sources, assembly, arguments + [mapped] * bool(mapped)), make)
    return Program(folder / "bin" / f"{assembly}.dll", runtime)


def _build_with(tool, name, arguments, output_option, libraries=(), runtime=CURRENT):
    sources = _read_sources(name, None)
    references = [*libraries, *reference_assemblies(runtime)]

    def make(folder):
        write_sources(folder / "src", sources)
        dll = folder / "bin" / f"{name}.dll"
        dll.parent.mkdir()
        run(tool.command(*arguments, f"{output_option}:{dll}",
                         *(f"-r:{file}" for file in references), *sources),
            BUILD_TOOL, cwd=folder / "src")
        write_runtime_config(dll, runtime, [CORE])
        for library in libraries:
            shutil.copy(library, dll.parent)
    folder = cached(_cache_name(name, sources, arguments, runtime), make)
    return Program(folder / "bin" / f"{name}.dll", runtime)


def build_basic(name, defines=()):
    """Compiles the Visual Basic in tests/programs/NAME."""
    return _build_with(compiler(name="vbc.dll"), name, [
        "-nologo", "-noconfig", "-nostdlib", "-vbruntime*", "-optimize", "-optioninfer",
        "-deterministic", "-debug:portable", '-define:_MYTYPE="Empty"',
        *(f"-define:{symbol}" for symbol in defines)], "-out")


def build_fsharp(name, defines=(), options=(), runtime=CURRENT):
    """Compiles the F# in tests/programs/NAME."""
    tools = sdk_folder() / "FSharp"
    return _build_with(Program(tools / "fsc.dll"), name, [
        "--nologo", "--optimize+", "--tailcalls-", "--targetprofile:netcore", "--noframework",
        "--deterministic", "--debug:portable", *(f"--define:{symbol}" for symbol in defines),
        *options], "--out", [tools / "FSharp.Core.dll"], runtime)


def publish(name, sources=None, properties=None, packages=(), language="cs"):
    """Like build, through `dotnet publish`: slower, for bundles, deps.json, F# and packages.

    `packages` are (name, version) pairs. The native executable is program.dll.with_suffix("").
    """
    sources = _read_sources(name, sources)
    assembly = Path(name).name
    settings = {"TargetFramework": f"net{CURRENT}.0", "OutputType": "Exe", "NuGetAudit": "false",
                "AllowUnsafeBlocks": "true", "InvariantGlobalization": "true", **(properties or {})}
    items = [f'<PackageReference Include="{id}" Version="{version}"/>' for id, version in packages]
    items += [f'<Compile Include="{file}"/>' for file in sources if file.endswith(".fs")]
    project = ('<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>'
               + "".join(f"<{key}>{value}</{key}>" for key, value in settings.items())
               + f'</PropertyGroup><ItemGroup>{"".join(items)}</ItemGroup></Project>')

    def make(folder):
        write_sources(folder / "src", {**sources, f"{assembly}.{language}proj": project})
        run(["dotnet", "publish", "-c", "Release", "-o", folder / "bin"], BUILD_TOOL,
            cwd=folder / "src", seconds=900)
    return Program(cached(_cache_name(name, sources, project), make) / "bin" / f"{assembly}.dll")


@functools.cache
def trace_event_references():
    """TraceEvent and what it needs, for the `references` of build."""
    carrier = publish("TraceEventCarrier", {"Empty.cs": "return;"}, packages=[TRACE_EVENT])
    return sorted(file for file in carrier.folder.glob("*.dll") if file != carrier.dll)
