"""A compilation that repeats a known one is not placed again, and must come out as if it were."""
import re
import shutil
import signal

import pytest

from harness import dotnet
from harness.daemon import inlinewatch
from harness.placed import import_decisions, read_decisions

HOST = """using System.Reflection;
foreach (string path in args)
    Assembly.LoadFrom(path).GetType("Plugin").GetMethod("Run").Invoke(null, null);
"""
PLUGIN = """public static class Plugin {
    public static int Run() { %s
        return Helper.Twice(System.Environment.TickCount);
    }
}
"""
HELPER = """public static class Helper {
    static int Add(int a, int b) => a + b;
    public static int Twice(int x) { %s
        return Add(x, x);
    }
}
"""
# The JIT finds the class of the field's object, and names a method that no IL does.
SHAPES = """public abstract class Shape { public abstract int Sides(); }
public static class Current { public static Shape Chosen; }
public static class User {
    static readonly Shape shape = Current.Chosen;
    public static void Prepare() => shape.ToString();
    public static int Count() => shape.Sides();
}
"""
SQUARE = """public sealed class Square : Shape {%s
    static int Four() => 4;
    public override int Sides() => Four();
}
public static class Plugin {
    public static void Run() {
        Current.Chosen ??= new Square();
        typeof(User).GetMethod("Prepare").Invoke(null, null);
        if (System.Environment.GetCommandLineArgs()[^1] == typeof(Plugin).Assembly.Location)
            typeof(User).GetMethod("Count").Invoke(null, null);
    }
}
"""
WAITING = """using System;
Console.WriteLine("ready");
Console.ReadLine();
Calls.M0(args.Length);
static class Calls {
%s
    public static int M200(int x) => x;
}
""" % "\n".join(f"[System.Runtime.CompilerServices.MethodImpl(8)] public static int M{n}(int x)"
                f" => M{n + 1}(Math.Max(x, {n})) + 1;" for n in range(200))
DEBUG = {"INLINEWATCH_DEBUG": "1"}
REPEATS = r"(\d+) compilations repeated known ones"


def host():
    return dotnet.build("RepeatHost", {"Host.cs": HOST})


def install(folder, plugin_shift=0, helper_shift=0):
    """Shifted lines leave the events as they were."""
    def helper(shift):
        return dotnet.build("Helper", {"Helper.cs": HELPER % ("\n" * shift)}, library=True)
    shutil.rmtree(folder, ignore_errors=True)
    plugin = dotnet.build("Plugin", {"Plugin.cs": PLUGIN % ("\n" * plugin_shift)}, library=True,
                          references=[helper(0).dll]).copy_to(folder)
    helper(helper_shift).copy_to(folder)
    return plugin.dll


def lines_of_plugin(decisions):
    """Of the calls to Twice and to Add, in each process."""
    return [row["line"] for row in decisions if row["callee"].startswith("Helper.")]


def without_ids(decisions):
    return [{name: value for name, value in row.items()
             if name not in ("id", "compilation", "callsite")} for row in decisions]


def test_imported_runs_come_out_as_each_would_alone(lab):
    folders = {"no helper": {}, "no pdb": {}, "first": {}, "same": {},
               "plugin changed": {"plugin_shift": 2}, "helper changed": {"helper_shift": 3},
               "no plugin": {}, "same again": {}}
    traces = [lab.trace(host(), install(lab.folder / name, **shifts), env=dotnet.UNTIERED)
              for name, shifts in folders.items()]
    for missing in ("no helper/Helper.dll", "no pdb/Helper.pdb", "no plugin/Plugin.dll"):
        (lab.folder / missing).unlink()

    log = inlinewatch("import", "--db", lab.db, *traces, env=lab.environment(DEBUG)).stderr
    together = read_decisions(lab.db)
    alone = [row for trace in traces for row in import_decisions(lab, trace)]
    assert len({row["build"] for row in together}) == 1
    assert without_ids(together) == without_ids(alone)
    assert lines_of_plugin(together) == [3, None, 3, None, 3, 4, 3, 4, 5, 4, 3, 7, None, None, 3, 4]
    repeats = dict(zip(folders, map(int, re.findall(REPEATS, log))))
    assert repeats["same"] > repeats["first"] and repeats["same"] > repeats["helper changed"]


@pytest.mark.slow
def test_an_override_is_not_taken_for_its_namesake_in_another_plugin(lab):
    shapes = dotnet.build("Shapes", {"Shapes.cs": SHAPES}, library=True)
    host_with_shapes = dotnet.build("RepeatHost", {"Host.cs": HOST}, references=[shapes.dll])
    red, blue = (dotnet.build(name, {f"{name}.cs": SQUARE % ("\n" * shift)}, library=True,
                              references=[shapes.dll]).dll
                 for name, shift in (("Red", 0), ("Blue", 5)))
    traces = [lab.trace(host_with_shapes, *plugins, env=dotnet.UNTIERED)
              for plugins in ([red], [blue, red], [blue])]

    inlinewatch("import", "--db", lab.db, *traces, env=lab.environment())
    fours = read_decisions(lab.db, "root = 'User.Count()' AND callee LIKE 'Square.Four%'")
    assert [row["line"] for row in fours] == [3, None, 8]


@pytest.mark.slow
def test_a_daemon_remembers_between_runs_until_a_plugin_is_replaced(lab):
    port = lab.folder / "port"
    daemon = lab.daemon("--diagnostic-port", port, env=DEBUG)
    for shifts in ({}, {}, {"helper_shift": 3}, {"plugin_shift": 2}):
        child = lab.start(host(), install(lab.folder / "plugin", **shifts),
                          env={**dotnet.UNTIERED, "DOTNET_DiagnosticPorts": port})
        assert child.finish() == 0
        daemon.wait_for_process(child.pid, "exited")
    daemon.stop()

    assert lines_of_plugin(read_decisions(lab.db)) == [3, 4, 3, 4, 3, 7, 5, 4]
    new, known, changed, _ = map(int, re.findall(REPEATS, daemon.output))
    assert known > changed >= new


@pytest.mark.slow
@pytest.mark.parametrize("mode", [dotnet.UNTIERED, dotnet.JIT_STORM])
def test_a_run_repeats_another_whichever_loads_were_seen(lab, mode):
    program = dotnet.build("Waiting", {"Waiting.cs": WAITING})
    port = lab.folder / "port"
    daemon = lab.daemon("--diagnostic-port", port, env=DEBUG)
    for env in ({"DOTNET_DiagnosticPorts": port}, {}):
        if not env:
            daemon.signal(signal.SIGSTOP)
        child = lab.start(program, env={**mode, **env})
        child.expect("^ready")
        daemon.signal(signal.SIGCONT)
        daemon.wait_for_process(child.pid)
        child.send("go")
        assert child.finish() == 0
        daemon.wait_for_process(child.pid, "exited")
    daemon.stop()

    assert int(re.findall(REPEATS, daemon.output)[-1]) >= 199
