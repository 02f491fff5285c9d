"""Leaves the marks that a kubelet leaves around a container: a cgroup, a log folder and a mount."""
import contextlib
import os
import secrets
import uuid

import pytest

from harness.container import cgroup_root
from harness.daemon import Daemon
from harness.waiting import wait_for

UNNAMED = {"INLINEWATCH_SERVICE": None}
# Two ReplicaSets of one Deployment.
OLD, NEW = "shop-7d9f8b6c54", "shop-5c4b9d87f"
needs_cgroups = pytest.mark.skipif(os.getuid() != 0 or not cgroup_root(),
                                   reason="needs root and cgroup2")
ENTER = 'echo $$ >"$1/cgroup.procs"; mount --bind "$2" "$3"; shift 3; exec "$@"'


class Node:
    """Use it in a `with`. Its daemon watches the namespaces that begin with lab.service."""

    def __init__(self, lab, name):
        self.lab = lab
        self.name = name
        self.folder = lab.folder / name
        self.logs = self.folder / "log" / "pods"
        self.logs.mkdir(parents=True)
        self._groups = cgroup_root() / f"inlinewatch-test-{secrets.token_hex(4)}"
        self._uids = {}
        self.daemon = None

    def __enter__(self):
        self.daemon = self.lab.adopt(Daemon(
            self.folder / "state" / "history.db", "--include", f"{self.lab.service}*/*",
            env={"INLINEWATCH_NODE": self.name, "INLINEWATCH_POD_LOGS": self.logs}))
        return self

    def __exit__(self, *exception):
        """Ends the processes in its own cgroups, which only this node has started."""
        if not self._groups.exists():
            return
        (self._groups / "cgroup.kill").write_text("1")
        wait_for(lambda: "populated 0" in (self._groups / "cgroup.events").read_text(),
                 "the pods to end")
        for folder, _, _ in os.walk(self._groups, topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(folder)

    def container(self, namespace, pod, name, command):
        """The command that runs `command` as that container, with the pid of its starter."""
        uid = self._uids.setdefault((namespace, pod), str(uuid.uuid4()))
        (self.logs / f"{namespace}_{pod}_{uid}" / name).mkdir(parents=True, exist_ok=True)
        group = (self._groups / "kubepods.slice" / "kubepods-burstable.slice"
                 / f"kubepods-burstable-pod{uid.replace('-', '_')}.slice"
                 / f"cri-containerd-{secrets.token_hex(32)}.scope")
        group.mkdir(parents=True)
        message = self.folder / "kubelet" / "pods" / uid / "containers" / name / "5f0c2a91"
        message.parent.mkdir(parents=True, exist_ok=True)
        target = self.folder / "termination-log"
        for file in (message, target):
            file.touch()
        return ["unshare", "-m", "sh", "-ec", ENTER, "sh", group, message, target, *command]
