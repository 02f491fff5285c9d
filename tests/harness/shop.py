"""A host of its own, on which a daemon has watched two builds of demo/ being deployed."""
import hashlib
import json
import os
import shutil

from harness import dotnet
from harness.child import Child, run
from harness.paths import BUILD, ROOT, cached
from harness.waiting import wait_for
from harness.watching import only_child_of

OLD, NEW = "1.0", "1.1"
SOURCES = "/srv/shop/src"
DATABASE = "/srv/state/inlinewatch.db"
PORT = "/srv/port"

# Nothing of the real host can be reached, watched or named: not its processes, its network, its
# control groups or its boot id, and the programs are under /srv.
BOOT = """
ip link set lo up
mount --bind "$2" "$1/dotnet"
mount --bind "$3" "$1/inlinewatch"
mount --rbind "$1" /srv
mount --bind /srv/boot_id /proc/sys/kernel/random/boot_id
echo booted
read -r
"""
ENVIRONMENT = {
    "PATH": "/srv/inlinewatch:/srv/dotnet:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/srv/home",
    "TMPDIR": "/srv/tmp", "DOTNET_ROOT": "/srv/dotnet", "DOTNET_NOLOGO": "1",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "MSBUILDDISABLENODEREUSE": "1",
    "UseSharedCompilation": "false", **dotnet.UNTIERED}


def _replaced(text, old, new):
    assert old in text, f"demo/ no longer has {old!r}"
    return text.replace(old, new)


def sources(version):
    """NEW is demo/, but it ends at once unless SHOP_SERVES is set. OLD has no catch yet."""
    files = {path.name: path.read_text() for path in sorted((ROOT / "demo").glob("*.cs"))}
    files["Program.cs"] = _replaced(
        files["Program.cs"], "while (true)",
        'while (Environment.GetEnvironmentVariable("SHOP_SERVES") != null)')
    if version == OLD:
        text = files["Cart.cs"]
        handler = text[text.index("        try\n"):text.index("\n    }\n", text.index("try\n"))]
        files["Cart.cs"] = _replaced(text, handler,
                                     "        return new Money(price.Cents * percent / 100);")
    return files


def build(version):
    """The folder of Shop.dll, whose PDB names its sources in SOURCES."""
    files = sources(version)

    def make(folder):
        for name, text in files.items():
            (folder / name).write_text(text)
        references = (f"-reference:{file}" for file in dotnet.reference_assemblies())
        run(dotnet.compiler().command(
            "-nologo", "-noconfig", "-deterministic", "-optimize", "-debug:portable",
            f"-pathmap:{folder}={SOURCES}", "-out:Shop.dll", *references, *files),
            dotnet.BUILD_TOOL, cwd=folder)
        (folder / "Shop.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {
            "framework": {"name": dotnet.CORE, "version": f"{dotnet.CURRENT}.0.0"},
            "configProperties": {"System.Globalization.Invariant": True}}}))
        for name in files:
            (folder / name).unlink()
    digest = hashlib.sha256(repr((dotnet.sdk_folder(), files)).encode()).hexdigest()
    return cached(f"shop-{digest[:16]}", make)


def framework_folder():
    return f"/srv/dotnet/{dotnet.framework_folder().relative_to(dotnet.sdk_root())}"


def service_command(version):
    return (f"env INLINEWATCH_SERVICE=shop INLINEWATCH_BUILD={version} "
            f"DOTNET_DiagnosticPorts={PORT} dotnet /srv/shop/{version}/Shop.dll")


class Host:
    """Needs root. Everything on it ends with the lab."""

    def __init__(self, lab):
        self._lab = lab
        self._srv = lab.folder / "srv"
        for name in ("dotnet", "inlinewatch", "home", "tmp", "state", "shop/src"):
            (self._srv / name).mkdir(parents=True)
        (self._srv / "boot_id").write_text("00000000-0000-4000-8000-000000000000\n")
        boot = lab.adopt(Child(["unshare", "-Cmnpf", "--mount-proc", "--kill-child", "bash", "-ec",
                                BOOT, "bash", self._srv, dotnet.sdk_root(), BUILD.resolve()]))
        boot.expect("^booted")
        self._init = only_child_of(boot.pid)

    def path(self, inside):
        """Where the tests see a file of the host's /srv."""
        return self._srv / os.path.relpath(inside, "/srv")

    def _command(self, script, folder):
        variables = (f"{name}={value}" for name, value in ENVIRONMENT.items())
        return ["nsenter", "-t", self._init, "-C", "-m", "-n", "-p", "env", "-i", "-C", folder,
                *variables, "bash", "-ec", script]

    def run(self, script, folder="/srv", **options):
        return run(self._command(script, folder), **options)

    def start(self, script, folder="/srv"):
        return self._lab.adopt(Child(self._command(script, folder)))

    def items(self, path):
        reply = self.run(f"curl -sS '127.0.0.1:8185{path}'").stdout
        return json.loads(reply).get("items", [])

    def start_daemon(self):
        self.daemon = self.start(
            f"echo pid $$; exec inlinewatchd --config /dev/null --db {DATABASE} "
            f"--diagnostic-port {PORT} --sample-hz 499 --include shop")
        self.daemon.expect("listening on 127.0.0.1:8185")
        wait_for(self.path(PORT).exists, "the diagnostic port")

    def stop_daemon(self):
        self.run(f"kill {self.daemon.expect('^pid ([0-9]+)')[1]}")
        assert self.daemon.finish() == 0, self.daemon.output

    def deploy(self, version):
        """Starts that version as the service shop, and returns its pid once it is recorded."""
        shutil.copytree(build(version), self.path(f"/srv/shop/{version}"))
        for name, text in sources(version).items():
            self.path(f"{SOURCES}/{name}").write_text(text)
        self.start(f"SHOP_SERVES=1 exec {service_command(version)}")
        query = f"/v1/decisions?build={version}&caller=Cart.Total&callee=Tax.On"
        return wait_for(lambda: self.items(query), query)[0]["pid"]

    def stop_service(self, pid):
        self.run(f"kill {pid}")
        wait_for(lambda: self.items(f"/v1/processes?pid={pid}&state=exited"), "the service's end")

    def wait_for_samples(self):
        """Returns False at once where the kernel lets nobody sample."""
        status = json.loads(self.run("curl -sS 127.0.0.1:8185/v1/status").stdout)
        feature, = (each for each in status["features"] if each["name"] == "cpu_sampling")
        return feature["enabled"] and bool(wait_for(lambda: self.items("/v1/hot"), "CPU samples"))


def deployed(lab):
    """A host where NEW runs, as host.service_pid, and has replaced OLD."""
    host = Host(lab)
    host.start_daemon()
    host.stop_service(host.deploy(OLD))
    host.service_pid = host.deploy(NEW)
    return host
