"""A cached Debian 13 root in which this tree is built and run, for x86-64 and for arm64."""
import hashlib
import os
import re
import shutil

import pytest

from harness import dotnet
from harness.child import run
from harness.container import bootstrap
from harness.paths import CACHE, ROOT, cached

SETUP = ROOT / "scripts" / "setup.bash"
LONG = 3600
# The prefix of an installed Nettle 4, of which Debian 13 has no package.
NETTLE_4 = os.environ.get("INLINEWATCH_TEST_NETTLE4")

# Manual pages are left out, because libpsl-dev's differ between the architectures.
INSTALL = r"""
printf '%s\n' 'path-exclude=/usr/share/man/*' force-unsafe-io >/etc/dpkg/dpkg.cfg.d/tests
dpkg --add-architecture arm64
install_build_packages
install_packages libcmocka-dev gcc-aarch64-linux-gnu qemu-user qemu-system-arm cpio \
    libstdc++6:arm64 libcmocka-dev:arm64 \
    $(printf '%s:arm64\n' "${build_packages[@]}" | grep -e -dev: | grep -v uthash)
apt-get clean
cd /tmp
kernel=$(apt-cache depends linux-image-cloud-arm64:arm64 | sed -n 's/.*Depends: //p')
apt-get download "$kernel" busybox-static:arm64
for package in *.deb; do dpkg-deb --extract "$package" /opt/arm64; done
rm -r /opt/arm64/usr/lib
"""
# The script to run comes on standard input, and the files that it needs as arguments.
BOOT_ARM64 = r"""
mkdir -p /tmp/machine/{bin,dev,lib/aarch64-linux-gnu,proc,sys,tmp,work}
cd /tmp/machine
cp -a /usr/lib/aarch64-linux-gnu/*.so* lib/aarch64-linux-gnu
cp /usr/lib/ld-linux-aarch64.so.1 lib
cp /opt/arm64/usr/bin/busybox bin
cp "$@" work
cat >script
echo '#!/bin/busybox sh' >init
cat >>init <<END
/bin/busybox --install /bin
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
ip link set lo up
cd /work
timeout 400 sh -e /script
poweroff -f
END
chmod +x init
find . | cpio --quiet --create --format=newc >/tmp/initrd
qemu-system-aarch64 -machine virt -cpu cortex-a72 -m 2G -nographic -nic none -no-reboot \
    -kernel /opt/arm64/boot/vmlinuz-* -initrd /tmp/initrd -append 'quiet panic=-1'
"""

needs_debian13 = pytest.mark.skipif(
    os.getuid() != 0 or os.uname().machine != "x86_64"
    or not all(map(shutil.which, ("debootstrap", "bwrap"))),
    reason="needs root on x86-64, debootstrap and bubblewrap")


def _enter(root):
    shared = ("/sys", "/etc/resolv.conf", "/etc/hosts", ROOT)
    return ["bwrap", "--die-with-parent", "--bind", root, "/", "--dev", "/dev", "--proc", "/proc",
            "--perms", "1777", "--tmpfs", "/tmp", "--setenv", "HOME", "/tmp",
            "--setenv", "LC_ALL", "C.UTF-8",
            *(word for path in shared for word in ("--ro-bind", path, path))]


def _with_setup(script):
    return ["bash", "-euo", "pipefail", "-c", f'source "{SETUP}"\n{script}', "bash"]


def _make_root(root):
    bootstrap(root, "trixie")
    run([*_enter(root), *_with_setup(INSTALL)], seconds=LONG)


class Debian13:
    """Inside, the tree is read-only and has a build/ of its own, which is `builds` outside.

    The lab's folder, the tests' cache and the .NET SDK have the same paths as outside.
    """

    def __init__(self, lab):
        packages = re.search(r"^build_packages=\([^)]*", SETUP.read_text(), re.MULTILINE)[0]
        digest = hashlib.sha256((packages + INSTALL).encode()).hexdigest()
        self.root = cached(f"debian13-{digest[:12]}", _make_root)
        self.builds = ROOT / "build" / self.root.name
        self.builds.mkdir(exist_ok=True)
        sdk = dotnet.sdk_root()
        self.wrapper = [
            *_enter(self.root), "--bind", self.builds, ROOT / "build", "--ro-bind", CACHE, CACHE,
            "--ro-bind", sdk, sdk, "--bind", lab.folder, lab.folder, "--chdir", lab.folder,
            "--setenv", "PATH", f"/usr/sbin:/usr/bin:{sdk}",
            "--setenv", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"]
        if NETTLE_4:
            self.wrapper += ["--ro-bind", NETTLE_4, NETTLE_4]

    def run(self, *command, **options):
        """Runs a command inside; see harness.child.run."""
        return run([*self.wrapper, *command], seconds=LONG, **options)

    def build(self, name, *options, targets=("all", "unit-tests"), env=None):
        """Returns the folder of the build, as it is called inside."""
        # One by one: `all` starts a make of its own, which would race with the other targets.
        script = "; ".join([f'configure_build {name} "$@"',
                            *(f"make_in {name} {target}" for target in targets)])
        self.run(*_with_setup(script), "--enable-werror", *options, env=env)
        return ROOT / "build" / name

    def boot_arm64(self, files, script):
        """Runs a script beside `files` on an emulated machine, and returns its console's text."""
        return self.run(*_with_setup(BOOT_ARM64), *files, input=script, errors="replace").stdout
