"""Makes a Machine a real node of its Cluster: a kubelet, containerd, a pod network and controllers.

The machine has no cgroup controllers, so pods get neither limits nor control groups of their own.
"""
import json
import os
import shutil

import pytest

from harness.kubernetes import NODE
from harness.podman import ADDRESS

CNI_PLUGINS = "/usr/lib/cni"
PAUSE = "localhost/pause:1"
PAUSE_IMAGE = 'FROM scratch\nCOPY pause /\nUSER 65535\nENTRYPOINT ["/pause", "-P"]\n'
CONTAINERD = """
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
cni = {{ bin_dir = "{plugins}", conf_dir = "{folder}" }}
[plugins."io.containerd.internal.v1.opt"]
path = "{folder}/opt"
"""
NETWORK = {"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {
    "type": "host-local", "subnet": "198.51.100.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"}, "cgroupsPerQOS": False, "enforceNodeAllocatable": [],
    "failSwapOn": False, "oomScoreAdj": 0, "makeIPTablesUtilChains": False, "resolvConf": "",
    "localStorageCapacityIsolation": False, "evictionHard": {"nodefs.available": "0%"},
    "imageGCHighThresholdPercent": 100, "featureGates": {"KubeletInUserNamespace": True},
    "volumePluginDir": "/var/lib/kubelet/volume-plugins",
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock"}
# A kubelet changes these settings, which are the real host's. So it is shown what it wants instead.
PREPARE = """
for folder in /proc/sys/vm /proc/sys/kernel; do mount --bind -o ro $folder $folder; done
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
        kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp -p /run)
    echo ${setting#*=} >$file
    mount --bind $file /proc/sys/${setting%=*}
done
mount --make-rshared /var/lib
mount --make-rshared /run
"""

needs_kubelet = pytest.mark.skipif(
    not (shutil.which("kubelet") and shutil.which("containerd") and os.path.isdir(CNI_PLUGINS)),
    reason="needs kubelet, containerd and containernetworking-plugins")


def start_node(cluster, images):
    """`images` are those of the machine's podman that the node has, as it cannot pull."""
    machine = cluster.machine
    folder = machine.folder / "node"
    folder.mkdir()
    (folder / "containerd.toml").write_text(
        CONTAINERD.format(pause=PAUSE, plugins=CNI_PLUGINS, folder=folder))
    (folder / "pods.conflist").write_text(json.dumps(NETWORK))
    (folder / "kubelet").write_text(json.dumps(KUBELET))
    shutil.copy(shutil.which("catatonit"), folder / "pause")
    machine.build_image(PAUSE, PAUSE_IMAGE, folder)

    machine.run("sh", "-ec", PREPARE)
    machine.start("containerd", "-c", folder / "containerd.toml").expect("successfully booted")
    for image in (PAUSE, *images):
        machine.run("sh", "-c", 'podman save "$0" | ctr -n k8s.io images import -', image)
    config = f"--kubeconfig={cluster.config}"
    machine.start("kubelet", config, f"--config={folder}/kubelet", f"--hostname-override={NODE}",
                  f"--node-ip={ADDRESS}")
    alone = (config, "--leader-elect=false", "--secure-port=0")
    machine.start("kube-scheduler", *alone)
    machine.start("kube-controller-manager", *alone,
                  "--controllers=daemonset,deployment,replicaset,nodelifecycle")
