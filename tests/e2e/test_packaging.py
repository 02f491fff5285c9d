"""Each way of getting inlinewatch, up to the point where it answers about a .NET program."""
import json
import re
import shutil
import urllib.request

import pytest

from harness import dotnet
from harness.child import Child, run
from harness.container import Container, needs_container
from harness.paths import BUILD, ROOT
from harness.waiting import wait_for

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


@pytest.fixture(scope="module")
def package(module_lab):
    source = clone(module_lab.folder / "inlinewatch")
    run(["dpkg-buildpackage", "--no-sign"], {"DEB_BUILD_OPTIONS": "nocheck parallel=2"},
        cwd=source, seconds=LONG)
    return next(module_lab.folder.glob("inlinewatch_*.deb"))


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
    run(["dpkg-deb", "--raw-extract", package, unpacked])
    run(["sed", "-i", "/^Version:/s/$/+1/", unpacked / "DEBIAN/control"])
    run(["dpkg-deb", "--build", unpacked, later])
    return later


@needs_container
def test_install_upgrade_and_removal_under_systemd(lab, package):
    program = dotnet.build("hello")
    settings, database = "/etc/inlinewatch/inlinewatch.conf", "/var/lib/inlinewatch/inlinewatch.db"
    with Container(lab, libraries_of(package), [dotnet.sdk_root(), program.folder]) as host:
        def decisions():
            reply = host.run("curl", "-sS", f"http://127.0.0.1:8185{ANSWER}").stdout
            return json.loads(reply).get("items")

        def install(file):
            host.write("/root/package.deb", file.read_bytes())
            host.run("dpkg", "--install", "/root/package.deb")
            return host.run("systemctl", "show", "--value", "-p", "MainPID", "inlinewatch").stdout

        first_daemon = install(package)
        host.run("systemd-run", "-p", "User=nobody", "-E", "DOTNET_TieredCompilation=0",
                 "sh", "-c", 'while sleep 1; do echo; done | "$@"', "sh",
                 *program.command())
        recorded = wait_for(decisions, "the decision")
        assert recorded[0]["inlined"]
        shipping = host.run("systemctl", "is-enabled", "inlinewatch-ship", status=1)
        assert shipping.stdout == "disabled\n"

        host.run("sh", "-c", f"echo '# ours' >>{settings}")
        assert install(later_version(package)) not in (first_daemon, "0\n")
        assert decisions() == recorded
        assert host.run("tail", "-n1", settings).stdout == "# ours\n"

        host.run("dpkg", "--remove", "inlinewatch")
        host.run("systemctl", "is-active", "inlinewatch", status=3)
        host.run("test", "-s", database, "-a", "-s", settings)
        host.run("dpkg", "--purge", "inlinewatch")
        host.run("test", "-e", database, status=1)
