"""Records large real programs with the runtime's own inline trees, and scores ours against them."""
import json
import shutil

from harness import dotnet
from harness.child import run
from harness.lab import INLINING_PROVIDER, Lab
from harness.paths import PROGRAMS, TOOLS, cached

TREE_PROVIDERS = f"{INLINING_PROVIDER},Microsoft-Windows-DotNETRuntimePrivate:0x40000:4"
WITH_TREES = {"DOTNET_RichDebugInfo": "1", "DOTNET_EventPipeCircularMB": "400",
              "DOTNET_EventPipeRundown": "0"}
MODES = {"untiered": dotnet.JIT_STORM, "tiered": {},
         "awaits-inlined": {"DOTNET_JitAsyncInlining": "1"},
         "unguarded": {"DOTNET_JitEnableGuardedDevirtualization": "0"}}
SCRIPT = """
foreach ($round in 1..20) {
    $rows = 1..200 | ForEach-Object { [pscustomobject]@{ Id = $_; Name = "n$($_ % 13)" } }
    $rows | Group-Object Name | Sort-Object Count | Format-Table | Out-String | Out-Null
    $rows | ConvertTo-Json | ConvertFrom-Json | Where-Object Name -match '1$' | ConvertTo-Csv
    ([xml]($rows | ConvertTo-Xml -As String)).SelectNodes('//Property').Count
}
"""


def _response_file(folder, arguments):
    """The runtime drops its ProcessInfo event if the command line makes it exceed 64 KB."""
    path = folder / "arguments.rsp"
    path.write_text("".join(f'"{argument}"\n' for argument in arguments))
    return [f"@{path}"]


def _compiler(runtime, folder):
    program = dotnet.compiler(runtime)
    source = (PROGRAMS / "LoadedService" / "Program.cs").read_text()
    head, body = source.split("public record Line", 1)
    copies = "".join(f"namespace Copy{i} {{ public record Line{body} }}\n" for i in range(150))
    (folder / "Copies.cs").write_text(head + copies)
    references = [f"-reference:{file}" for framework in (dotnet.CORE, dotnet.ASPNET)
                  for file in dotnet.reference_assemblies(framework=framework)]
    return program, _response_file(folder, [
        "-nologo", "-optimize", "-debug:portable", "-target:library", *references,
        f"-out:{folder / 'Copies.dll'}", folder / "Copies.cs"])


def _decompiler(runtime, folder):
    subject = dotnet.framework_folder() / "System.Linq.dll"
    return dotnet.tool("ilspycmd", runtime), ["--disable-updatecheck", "-o", folder, subject]


def _basic_compiler(runtime, folder):
    return dotnet.compiler(runtime, "vbc.dll"), [
        "-nologo", "-noconfig", "-nostdlib", "-vbruntime*", "-optimize", "-debug:portable",
        '-define:_MYTYPE="Empty"', f"-out:{folder / 'Calls.dll'}",
        *(f"-reference:{file}" for file in dotnet.reference_assemblies()),
        PROGRAMS / "BasicCalls" / "Program.vb"]


def _f_sharp_compiler(runtime, folder):
    tools = dotnet.sdk_folder() / "FSharp"
    references = [tools / "FSharp.Core.dll", *dotnet.reference_assemblies()]
    return dotnet.Program(tools / "fsc.dll", runtime), [
        "--nologo", "--optimize+", "--targetprofile:netcore", "--noframework",
        f"-o:{folder / 'Calls.dll'}", *(f"-r:{file}" for file in references),
        PROGRAMS / "FSharpCalls" / "Program.fs"]


def _service(runtime, _folder):
    options = [dotnet.RUNTIME_ASYNC] if runtime >= 11 else []
    return dotnet.build("LoadedService", runtime=runtime, aspnet=True, options=options), ["3000"]


def _shell(runtime, _folder):
    return dotnet.tool("PowerShell", runtime), ["-NoProfile", "-Command", SCRIPT]


WORKLOADS = {"csc": _compiler, "ilspycmd": _decompiler, "aspnet": _service, "powershell": _shell,
             "fsc": _f_sharp_compiler, "vbc": _basic_compiler}
QUIET = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}


def record(workload, runtime, mode):
    """The trace of one run. It is kept in the tests' cache: each takes 20 to 400 MB."""
    def make(folder):
        lab = Lab()
        try:
            program, arguments = WORKLOADS[workload](runtime, lab.folder)
            trace = lab.trace(program, *arguments, providers=TREE_PROVIDERS,
                              env={**WITH_TREES, **QUIET, **MODES[mode]})
            shutil.move(trace, folder / "trees.nettrace")
        finally:
            lab.close()
    # A trace is of no use once the runtime whose files it names has been replaced.
    version = dotnet.framework_folder(runtime).name
    return cached(f"trees-{workload}-{version}-{mode}", make) / "trees.nettrace"


def score(trace, *options):
    """The counts that tests/tools/score_placing.c prints."""
    return json.loads(run([TOOLS / "score_placing", *options, trace], seconds=600).stdout)
