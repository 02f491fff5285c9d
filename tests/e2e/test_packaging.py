"""Each way of getting inlinewatch, up to the point where it answers about a .NET program."""
import json
import re
import shutil
import urllib.request

import pytest

from harness import dotnet
from harness.child import Child, run
from harness.container import Container, needs_container
from harness.paths import BUILD, ROOT, cached
from harness.promises import FIRST_RELEASE, broken
from harness.waiting import wait_for
from harness.watching import watched

pytestmark = pytest.mark.slow
LONG = 1800
QUICK_BUILD = {"MAKEFLAGS": "-j2", "CFLAGS": "-O0"}
ANSWER = "/v1/decisions?caller=Program.Answer&callee=Program.Twice"


def clone(destination):
    """What git has, and so nothing that a build or an editor has left in the tree."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    run(["git", "clone", "--quiet", ROOT.as_uri(), destination])
    return destination


def fetch(url):
    with urllib.request.urlopen(url) as reply:
        return reply.read().decode()


def assert_installation_works(lab, prefix):
    daemon = lab.adopt(Child([prefix / "sbin/inlinewatchd", "--db", lab.db, "--include",
                              lab.service, "--listen", "127.0.0.1:0"]))
    url = "http://" + daemon.expect(r"listening on (\S+:\d+)\D")[1]
    program = dotnet.build("hello")
    child = lab.start(program, env=dotnet.UNTIERED)
    daemon.expect("attached")
    child.send("a line")

    def decisions():
        return json.loads(run(["curl", "-sS", url + ANSWER]).stdout).get("items")
    assert wait_for(decisions, "the decision")[0]["inlined"]
    script = re.search(r'<script[^>]* src="/?([^"]+)"', fetch(url))[1]
    assert "import" in fetch(f"{url}/{script}")
    report = run([prefix / "bin/inlinewatch", "analyze", program.dll, "--only", "Program.Answer"])
    assert " ^^^^^ inlined  4 B" in report.stdout


def install_and_delete(lab, source, *configure_steps):
    prefix = lab.folder / "prefix"
    for command in (*configure_steps, ["./configure", f"--prefix={prefix}"], ["make", "install"]):
        run(command, QUICK_BUILD, cwd=source, seconds=LONG)
    shutil.rmtree(source)
    return prefix


def test_a_clone_installs(lab):
    prefix = install_and_delete(lab, clone(lab.folder / "clone"), ["autoreconf", "-i"])
    assert_installation_works(lab, prefix)


def test_the_tarball_passes_distcheck_and_installs(lab):
    run(["make", "distcheck"], QUICK_BUILD, cwd=BUILD, seconds=LONG)
    tarball, = BUILD.glob("inlinewatch-*.tar.gz")
    run(["tar", "-xf", tarball, "-C", lab.folder])
    source, = lab.folder.glob("inlinewatch-*")
    assert_installation_works(lab, install_and_delete(lab, source))


def test_the_start_script_runs_the_demo(lab):
    start = lab.start([ROOT / "scripts/start", "--demo", "--include", lab.service, "--listen",
                       "127.0.0.1:0", "--db", lab.db], env={"TMPDIR": None})
    start.expect("Ctrl\\+C stops", LONG)
    first_line = re.search(r"^  (curl .*)", start.output, re.MULTILINE)[1]
    wait_for(lambda: "has exception handling" in run(["sh", "-c", first_line]).stdout, "an answer")
    assert start.stop() == 0


def build_package(source):
    run(["dpkg-buildpackage", "--no-sign"], {"DEB_BUILD_OPTIONS": "nocheck parallel=2"},
        cwd=source, seconds=LONG)
    return next(source.parent.glob("inlinewatch_*.deb"))


@pytest.fixture(scope="module")
def package(module_lab):
    return build_package(clone(module_lab.folder / "inlinewatch"))


def first_package():
    def make(folder):
        source = clone(folder / "inlinewatch")
        run(["git", "checkout", "--quiet", FIRST_RELEASE], cwd=source)
        build_package(source)
        shutil.rmtree(source)
    return next(cached(f"package-of-{FIRST_RELEASE}", make).glob("inlinewatch_*.deb"))


def test_the_package_is_clean_under_lintian(package):
    changes, = package.parent.glob("*.changes")
    report = run(["lintian", "--fail-on", "error,warning", changes], seconds=LONG)
    assert not re.search("^[EW]:", report.stdout, re.MULTILINE)

    contents = run(["dpkg-deb", "--contents", package]).stdout
    for name in ("inlinewatch.service", "inlinewatch-ship.service", "sysusers.d/inlinewatch.conf",
                 "man8/inlinewatchd.8.gz", "man1/inlinewatch.1.gz", "completions/inlinewatch",
                 "etc/inlinewatch/inlinewatch.conf", "inlinewatch-helper.dll"):
        assert f"/{name}\n" in contents


def libraries_of(package):
    depends = run(["dpkg-deb", "--field", package, "Depends"]).stdout
    return [name for item in depends.split(",") if (name := item.split()[0]).startswith("lib")]


def later_version(package):
    unpacked, later = package.parent / "unpacked", package.parent / "later.deb"
    shutil.rmtree(unpacked, ignore_errors=True)
    run(["dpkg-deb", "--raw-extract", package, unpacked])
    run(["sed", "-i", "/^Version:/s/$/+1/", unpacked / "DEBIAN/control"])
    run(["dpkg-deb", "--build", unpacked, later])
    return later


def install(host, package):
    """Keeps settings that were edited. Returns the daemon's pid."""
    host.write("/root/package.deb", package.read_bytes())
    host.run("dpkg", "--force-confold", "--install", "/root/package.deb")
    return host.run("systemctl", "show", "--value", "-p", "MainPID", "inlinewatch").stdout


def items(host, path):
    return json.loads(host.run("curl", "-sS", f"http://127.0.0.1:8185{path}").stdout).get("items")


@needs_container
def test_install_upgrade_and_removal_under_systemd(lab, package):
    program = dotnet.build("hello")
    settings, database = "/etc/inlinewatch/inlinewatch.conf", "/var/lib/inlinewatch/inlinewatch.db"
    with Container(lab, libraries_of(package), [dotnet.sdk_root(), program.folder]) as host:
        first_daemon = install(host, package)
        host.run("systemd-run", "-p", "User=nobody", "-E", "DOTNET_TieredCompilation=0",
                 "sh", "-c", 'while sleep 1; do echo; done | "$@"', "sh",
                 *program.command())
        recorded = wait_for(lambda: items(host, ANSWER), "the decision")
        assert recorded[0]["inlined"]
        shipping = host.run("systemctl", "is-enabled", "inlinewatch-ship", status=1)
        assert shipping.stdout == "disabled\n"

        host.run("sh", "-c", f"echo '# ours' >>{settings}")
        assert install(host, later_version(package)) not in (first_daemon, "0\n")
        assert items(host, ANSWER) == recorded
        assert host.run("tail", "-n1", settings).stdout == "# ours\n"

        host.run("dpkg", "--remove", "inlinewatch")
        host.run("systemctl", "is-active", "inlinewatch", status=3)
        host.run("test", "-s", database, "-a", "-s", settings)
        host.run("dpkg", "--purge", "inlinewatch")
        host.run("test", "-e", database, status=1)


@needs_container
def test_upgrading_the_first_release_loses_nothing(lab, package):
    """A service runs throughout, and is recorded before the upgrade and after it."""
    settings = "/etc/inlinewatch/inlinewatch.conf"
    history = ["/v1/decisions?limit=10000", "/v1/callsites?limit=10000&scope=own",
               "/v1/compilations?limit=10000"]
    with Container(lab, libraries_of(package), [dotnet.sdk_root(), watched().folder]) as host:
        def compile_and_see(method):
            host.run("sh", "-c", f"echo {method} >/run/input")
            return wait_for(lambda: items(host, f"/v1/decisions?root=Watched.{method}"), method)

        def wait_until_attached():
            wait_for(lambda: items(host, "/v1/processes?state=attached"), "the attach")

        first_daemon = install(host, first_package())
        host.run("sh", "-c", f"printf '[watch]\\nexclude = other\\n' >>{settings}")
        host.run("mkfifo", "-m", "666", "/run/input")
        host.run("systemd-run", "-p", "User=nobody", "sh", "-c", 'exec "$@" <>/run/input', "sh",
                 *watched().command())
        wait_until_attached()
        before = compile_and_see("First")
        recorded = [items(host, path) for path in history]

        assert install(host, package) not in (first_daemon, "0\n")
        wait_until_attached()
        after = compile_and_see("Second")
        assert {(row["pid"], row["build"]) for row in before + after} == {
            (before[0]["pid"], before[0]["build"])}
        for path, rows in zip(history, recorded):
            today = {row["id"]: row for row in items(host, path)}
            assert rows and list(broken(rows, [today.get(row["id"]) for row in rows])) == []
        assert host.run("tail", "-n1", settings).stdout == "exclude = other\n"
        assert "Watched.Twice" in host.run("inlinewatch", "why", "Watched.First").stdout
