"""Builds on Debian 13, with Nettle 4 and for arm64, and records real programs with each build."""
import json
import re
from collections import Counter

import pytest

from harness import dotnet, traces
from harness.child import Child, run
from harness.debian13 import LONG, NETTLE_4, Debian13, needs_debian13
from harness.paths import INLINEWATCH, ROOT
from harness.placed import read_decisions
from harness.waiting import wait_for

pytestmark = [pytest.mark.slow, needs_debian13]

QEMU = "qemu-aarch64"
LINQ = {"Program.cs": "using System.Linq;\n"
        "System.Console.WriteLine(Enumerable.Range(0, 100).Select(x => x * 2).Sum());\n"}
# gcc then writes down each rule by which it rewrites an expression.
LOG_REWRITES = "-fdump-tree-original-folding"
# gcc 14.2 makes `y + flag * *p` of these, which reads *p whatever the flag says.
MISCOMPILED = """
int if_set(_Bool flag, int *p, int y) { return flag ? y + *p : y; }
int if_clear(int bits, int *p, int y) { return (bits & 1) == 0 ? y : y + *p; }
"""
# The machine has no kernel modules, and without tcp_diag the daemon cannot tell who is asking.
ON_ARM64_LINUX = """
./test_sandbox
token=0123456789abcdef0123456789abcdef
(umask 077; echo $token >/tmp/token; printf '[http]\\ntoken_file = token\\n' >/tmp/config)
./inlinewatchd --config /tmp/config --db /tmp/history.db --include hello 2>/tmp/log &
daemon=$!
until grep listening /tmp/log; do sleep 1; done
answer() {
    wget -qO- --header "Authorization: Bearer $token" \\
        'http://127.0.0.1:8185/v1/decisions?root=Program.Answer&format=ndjson' | grep Twice
}
{
    until grep -q attached /tmp/log; do sleep 1; done
    echo four
    until answer >/tmp/answer; do sleep 1; done
} | DOTNET_TieredCompilation=0 ./hello
kill $daemon
wait $daemon
echo "reply: $(cat /tmp/answer)"
"""


@pytest.fixture(scope="module")
def debian(module_lab):
    return Debian13(module_lab)


@pytest.fixture
def lab(module_lab, request):
    """The root sees one lab's folder, so each test takes a database in that."""
    module_lab.db = module_lab.db.with_name(f"{request.node.name}.db")
    return module_lab


@pytest.fixture(scope="module")
def native(debian):
    return debian.build("release", env={"CFLAGS": f"-O2 {LOG_REWRITES}"})


@pytest.fixture(scope="module")
def arm64(debian):
    return debian.build("arm64", "--host=aarch64-linux-gnu", "CFLAGS=-O2")


@pytest.fixture(scope="module")
def nettle4(debian):
    if not NETTLE_4:
        pytest.skip("needs INLINEWATCH_TEST_NETTLE4, the prefix of an installed Nettle 4")
    return debian.build("nettle4", "CFLAGS=-O0 -Wno-maybe-uninitialized",
                        f"PKG_CONFIG_PATH={NETTLE_4}/lib/pkgconfig",
                        f"LDFLAGS=-Wl,-rpath,{NETTLE_4}/lib",
                        targets=("inlinewatch", "inlinewatchd", "tests/unit/test_common"))


@pytest.fixture(scope="module")
def trace(module_lab):
    return module_lab.trace(dotnet.build("linq", LINQ), env=dotnet.JIT_STORM)


def failing_unit_tests(debian, build, *settings):
    output = debian.run("make", "-C", build, "-j2", "check", *settings, status=None).stdout
    results = re.findall(r"^(PASS|FAIL|SKIP|ERROR): \S*?(\w+)$", output, re.MULTILINE)
    units = {file.stem for file in (ROOT / "tests" / "unit").rglob("test_*.c")}
    assert {name for _, name in results} == units, output
    return {name for result, name in results if result != "PASS"}


def assert_imports_as_here(lab, debian, trace, *command):
    """This machine's build is the witness. The builds' ids are hashes of what was read."""
    here = lab.db.with_suffix(".here")
    run([INLINEWATCH, "import", "--db", here, trace])
    debian.run(*command, "import", "--db", lab.db, trace)
    assert len(traces.rows(here, "decisions")) > 1000
    for table in ("decisions", "builds"):
        assert traces.rows(lab.db, table) == traces.rows(here, table)


def test_debian13_passes_the_unit_tests(debian, native):
    assert failing_unit_tests(debian, native) == set()


def rewrites(dump):
    """(function, rule) for each rewrite in a dump of LOG_REWRITES. The name follows the rules."""
    parts = re.findall(r"(.*?)^;; Function (\S+)", dump, re.MULTILINE | re.DOTALL)
    return [(function, rule) for text, function in parts
            for rule in re.findall(r"^Applying pattern (\S+),", text, re.MULTILINE)]


def test_gcc_makes_no_conditional_read_unconditional(debian, native):
    probe = debian.run("gcc", "-xc", "-fsyntax-only", f"{LOG_REWRITES}=/dev/stdout", "-",
                       input=MISCOMPILED).stdout
    if "?" in probe:
        pytest.skip("this gcc does not have the fault")
    faulty_rules = set(dict(rewrites(probe)).values())  # the last of each function
    assert len(faulty_rules) == 2

    folder = debian.builds / native.name
    dumps = {source: dump for dump in folder.rglob("*.original")
             if (source := ROOT / str(dump.relative_to(folder)).rsplit(".", 2)[0]).exists()}
    assert len(dumps) > 100
    assert [f"{source}: {function}" for source, dump in dumps.items()
            for function, rule in rewrites(dump.read_text(errors="replace"))
            if rule in faulty_rules] == []


def test_debian13_runs_and_imports_linq(lab, debian, native, trace):
    assert_imports_as_here(lab, debian, trace, native / "inlinewatch")
    result = debian.run(native / "inlinewatch", "run", "--", *dotnet.build("linq", LINQ).command(),
                        env=lab.environment(dotnet.JIT_STORM))
    assert result.stdout == "9900\n" and "calls inlined" in result.stderr


def start_daemon(lab, debian, build, *options):
    daemon = lab.adopt(Child([*debian.wrapper, build / "inlinewatchd", "--db", lab.db, "--include",
                              lab.service, "--listen", "127.0.0.1:0", *options]))
    return daemon, "http://" + daemon.expect(r"listening on (\S+:\d+)\D")[1]


def items(url):
    return json.loads(run(["curl", "-sS", url]).stdout).get("items", [])


def test_debian13_records_the_compiler(lab, debian, native):
    port = lab.folder / "port"
    daemon, url = start_daemon(lab, debian, native, "--diagnostic-port", port)
    source = dotnet.build("linq", LINQ).folder.parent / "src" / "Program.cs"
    references = (f"-r:{file}" for file in dotnet.reference_assemblies())
    debian.run(*dotnet.compiler().command("-noconfig", *references, source),
               env=lab.environment({**dotnet.JIT_STORM, "DOTNET_DiagnosticPorts": port}))
    process, = wait_for(lambda: [row for row in items(f"{url}/v1/processes")
                                 if (row["service"], row["state"]) == (lab.service, "exited")],
                        "the end of the recording")
    assert process["coverage"] == "full"
    placements = Counter(row["placement"] for row in read_decisions(lab.db))
    assert placements["exact"] > 100000 and placements["unplaced"] < placements["exact"] / 100
    assert "worker" not in daemon.output
    daemon.kill()


def test_debian13_runs_the_demo(lab, debian, native):
    start = lab.start([*debian.wrapper, ROOT / "scripts/start", "--demo", "--include", lab.service,
                       "--listen", "127.0.0.1:0", "--db", lab.db], env={"CI": "true"})
    start.expect("Ctrl\\+C stops", LONG)
    first_line = re.search(r"^  (curl .*)", start.output, re.MULTILINE)[1]
    wait_for(lambda: "has exception handling" in run(["sh", "-c", first_line]).stdout, "an answer")
    start.kill()


def test_nettle4_gives_the_same_hashes(lab, debian, nettle4, trace):
    assert "libnettle.so.9" in debian.run("ldd", nettle4 / "inlinewatch").stdout
    debian.run(nettle4 / "tests/unit/test_common")
    assert_imports_as_here(lab, debian, trace, nettle4 / "inlinewatch")


def test_nettle4_checks_a_password(lab, debian, nettle4):
    token, config = lab.folder / "token", lab.folder / "config"
    secret = "0123456789abcdef" * 2
    token.write_text(secret)
    token.chmod(0o600)
    config.write_text(f"[http]\ntrust_loopback = no\ntoken_file = {token}\n")
    daemon, url = start_daemon(lab, debian, nettle4, "--config", config)
    for password, status in ((secret, "200"), (secret[:-1], "401")):
        assert run(["curl", "-s", "-o", "/dev/null", "-w", "%{http_code}", "-u", f"any:{password}",
                    f"{url}/v1/status"]).stdout == status
    daemon.kill()


def test_arm64_passes_the_unit_tests(debian, arm64):
    # qemu takes no seccomp filter.
    assert failing_unit_tests(debian, arm64, f"LOG_COMPILER={QEMU}") == {"test_sandbox"}


def test_arm64_imports_as_x86_does(lab, debian, arm64, trace):
    assert_imports_as_here(lab, debian, trace, QEMU, arm64 / "inlinewatch")


@pytest.fixture(scope="module")
def arm64_program():
    properties = {"RuntimeIdentifier": "linux-arm64", "SelfContained": "true"}
    return [QEMU, dotnet.publish("hello", properties=properties).dll.with_suffix("")]


def assert_answer_is_placed(rows):
    assert [(row["inlined"], row["line"]) for row in rows
            if row["callee"] == "Program.Twice(int)"] == [(True, 8)]


def test_arm64_records_an_arm64_program(lab, debian, arm64, arm64_program):
    result = debian.run(QEMU, arm64 / "inlinewatch", "run", "--db", lab.db, "--", *arm64_program,
                        input="four\n", env=lab.environment(dotnet.UNTIERED))
    assert "answer 8" in result.stdout
    assert_answer_is_placed(traces.rows(lab.db, "decisions"))


def test_the_x86_daemon_records_an_arm64_program(lab, debian, native, arm64_program):
    port = lab.folder / "arm64-port"
    daemon, url = start_daemon(lab, debian, native, "--diagnostic-port", port)
    program = lab.start([*debian.wrapper, *arm64_program],
                        env={**dotnet.UNTIERED, "DOTNET_DiagnosticPorts": port})
    program.send("four")
    assert_answer_is_placed(wait_for(lambda: items(f"{url}/v1/decisions?root=Program.Answer"),
                                     "the decisions"))
    program.kill()
    daemon.kill()


def test_the_arm64_daemon_says_why_qemu_cannot_run_its_worker(lab, debian, arm64):
    """Which of the two it is depends on whether the kernel has qemu in binfmt_misc."""
    result = debian.run(QEMU, arm64 / "inlinewatchd", "--no-attach", "--db", lab.db, "--listen",
                        "127.0.0.1:0", status=3)
    assert re.search("cannot start the worker.*Exec format error|cannot load the seccomp filter",
                     result.stderr)


def test_the_arm64_daemon_attaches_on_an_arm64_kernel(debian, arm64, arm64_program):
    files = [arm64 / "inlinewatchd", arm64 / "tests/unit/test_sandbox",
             *arm64_program[-1].parent.iterdir()]
    console = debian.boot_arm64(files, ON_ARM64_LINUX)
    reply = re.search("^reply: (.*)", console, re.MULTILINE)
    assert reply and "SKIPPED" not in console, console
    assert_answer_is_placed([json.loads(reply[1])])
