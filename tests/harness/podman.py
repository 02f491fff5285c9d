"""A machine of a test's own on which podman runs containers, and the images for it."""
import os
import secrets
import shutil

import pytest

from harness import dotnet, shop
from harness.child import Child, run
from harness.container import bootstrap, cgroup_root, remove_cgroup
from harness.paths import BUILD, ROOT, cached
from harness.watching import only_child_of

ADDRESS = "192.0.2.1"
BASE = "localhost/base"
APP_USER = 1654

# Its processes, control groups, /run and /var/lib are its own, so "host" means no more than it.
BOOT = """
echo $$ >"$1/cgroup.procs"
exec unshare -Cmpf $3 --mount-proc --kill-child sh -ec '
    mount -t cgroup2 none /sys/fs/cgroup
    mount -t tmpfs none /run
    mount --bind "$0/lib" /var/lib
    mount --bind "$0/log" /var/log
    [ -z "$1" ] || { ip link set lo up; ip address add "$2/32" dev lo; }
    echo booted
    exec catatonit -P' "$2" "$3" "$4"
"""
SETTINGS = """
[containers]
default_ulimits = []
pids_limit = 0
netns = "host"
log_driver = "k8s-file"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
"""
APP_IMAGE = f"""
FROM {BASE}
COPY dotnet /usr/share/dotnet
COPY app /app
# Optimised only after 3 s, so that a daemon which starts beside it attaches in time.
ENV DOTNET_TC_CallCountingDelayMs=bb8 DOTNET_TieredPGO=0 SHOP_SERVES=1
USER {APP_USER}:{APP_USER}
ENTRYPOINT ["/usr/share/dotnet/dotnet", "/app/Shop.dll"]
"""

needs_podman = pytest.mark.skipif(
    os.getuid() != 0 or not cgroup_root()
    or not all(map(shutil.which, ("podman", "runc", "catatonit", "debootstrap"))),
    reason="needs root, cgroup2, podman, runc, catatonit and debootstrap")


def base_archive():
    """A minimal Debian 13, in the place of the image that the Containerfile would pull."""
    def make(folder):
        root = folder / "root"
        bootstrap(root, "trixie")
        run(["tar", "-C", root, "--exclude=*.deb", "-cf", folder / "base.tar", "."])
        shutil.rmtree(root)
    return cached("trixie-image", make) / "base.tar"


class Machine:
    """Use it in a `with`. Unless it is online, its only addresses are loopback and ADDRESS."""

    def __init__(self, lab, is_online=False):
        self.lab = lab
        self.folder = lab.folder / f"machine-{secrets.token_hex(2)}"
        self.environment = {"CONTAINERS_CONF": self.folder / "containers.conf", "HOME": self.folder,
                            "STORAGE_DRIVER": "overlay"}
        self._cgroup = cgroup_root() / f"inlinewatch-test-{secrets.token_hex(4)}"
        self._is_online = is_online

    def __enter__(self):
        for name in ("lib", "log/pods"):
            (self.folder / name).mkdir(parents=True)
        (self.folder / "containers.conf").write_text(SETTINGS)
        self._cgroup.mkdir()
        self._boot = Child(["sh", "-ec", BOOT, "sh", self._cgroup, self.folder,
                            "" if self._is_online else "--net", ADDRESS])
        try:
            self._boot.expect("^booted")
            self.init = only_child_of(self._boot.pid)
            self.podman("import", base_archive(), BASE)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self._boot.kill()
        remove_cgroup(self._cgroup)

    @property
    def wrapper(self):
        """It runs the command that follows it inside, in the top of the tree."""
        return ["sh", "-ec", 'echo $$ >"$0/cgroup.procs"; exec "$@"', self._cgroup,
                "nsenter", "-t", self.init, "-C", "-m", "-n", "-p", "env", "-C", ROOT]

    def run(self, *command, env=None, **options):
        """See harness.child.run."""
        return run([*self.wrapper, *command], {**self.environment, **(env or {})}, **options)

    def start(self, *command):
        return self.lab.adopt(Child([*self.wrapper, *command], self.environment))

    def podman(self, *arguments, **options):
        return self.run("podman", *arguments, **options)

    def build_image(self, name, containerfile, context):
        self.podman("build", "--pull=never", "-t", name, "-f", "-", context, input=containerfile)

    def add_product(self, name):
        """The Containerfile's last stage, with the programs under test, which saves a build."""
        context = self.folder / "product"
        run([ROOT / "scripts" / "image-root", BUILD, context / "image"])
        stage = (ROOT / "Containerfile").read_text().partition("\nFROM scratch")[2]
        self.build_image(name, "FROM scratch" + stage.replace("--from=build ", ""), context)

    def add_shop(self, version):
        """The image shop:VERSION, with a .NET runtime and without source."""
        context = self.folder / f"shop-{version}"
        sdk = dotnet.sdk_root()
        for part in (sdk / "host", dotnet.framework_folder()):
            shutil.copytree(part, context / "dotnet" / part.relative_to(sdk))
        shutil.copy(sdk / "dotnet", context / "dotnet")
        shutil.copytree(shop.build(version), context / "app")
        self.build_image(f"shop:{version}", APP_IMAGE, context)
        shutil.rmtree(context)
