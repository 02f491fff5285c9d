"""A real API server, and a stand-in for the kubelet that runs its pods with podman."""
import base64
import json
import os
import re
import shutil

import pytest

from harness.child import run
from harness.podman import ADDRESS, BASE
from harness.waiting import wait_for

NODE = "node-1"
SERVER = "https://127.0.0.1:6443"
TOKEN = "administrator"

needs_kubernetes = pytest.mark.skipif(
    not all(map(shutil.which, ("etcd", "kube-apiserver", "kubectl", "helm"))),
    reason="needs etcd, kube-apiserver, kubectl and helm")


class Cluster:
    """Without harness.real_node it has no controllers, and a test makes pods with `schedule`."""

    def __init__(self, machine):
        self.machine = machine
        folder = machine.folder / "cluster"
        folder.mkdir()
        key = folder / "accounts.key"
        run(["openssl", "genrsa", "-out", key, "2048"])
        (folder / "tokens").write_text(f"{TOKEN},admin,admin,system:masters\n")
        machine.start("etcd", f"--data-dir={folder}/etcd", "--unsafe-no-fsync")
        machine.start(
            "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1",
            f"--advertise-address={ADDRESS}", f"--cert-dir={folder}",
            "--service-cluster-ip-range=10.0.0.0/24", f"--token-auth-file={folder}/tokens",
            "--kubelet-preferred-address-types=InternalIP",
            "--endpoint-reconciler-type=none", "--disable-admission-plugins=ServiceAccount",
            f"--service-account-issuer={SERVER}", f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}")
        self.config = machine.environment["KUBECONFIG"] = folder / "config"
        self.config.touch(0o600)
        self.config.write_text(json.dumps({
            "clusters": [{"name": "test",
                          "cluster": {"server": SERVER, "insecure-skip-tls-verify": True}}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test"}))
        wait_for(lambda: self.kubectl("get", "--raw=/readyz", status=None).returncode == 0,
                 "the API server", 180)

    def kubectl(self, *arguments, **options):
        return self.machine.run("kubectl", *arguments, **options)

    def get(self, namespace, kind, name):
        return json.loads(self.kubectl("get", "-n", namespace, kind, name, "-o", "json").stdout)

    def create(self, resource):
        return json.loads(
            self.kubectl("create", "-o", "json", "-f", "-", input=json.dumps(resource)).stdout)

    def add_namespace(self, name, level):
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {
            "name": name, "labels": {"pod-security.kubernetes.io/enforce": level}}})

    def secret(self, namespace, name):
        data = self.get(namespace, "secret", name)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def schedule(self, namespace, template, prefix):
        """Has the server admit a pod, as a controller would, and returns it."""
        return self.create({
            "apiVersion": "v1", "kind": "Pod", "spec": {**template["spec"], "nodeName": NODE},
            "metadata": {**template["metadata"], "namespace": namespace, "generateName": prefix}})


def _security_options(context):
    """Fails for a field that it would ignore."""
    context = dict(context)
    capabilities = context.pop("capabilities", {})
    options = [f"--cap-{verb}={name}" for verb in ("drop", "add")
               for name in capabilities.get(verb, ())]
    if "runAsUser" in context:
        options.append(f"--user={context.pop('runAsUser')}:{context.pop('runAsGroup')}")
    if not context.pop("allowPrivilegeEscalation", True):
        options.append("--security-opt=no-new-privileges")
    if context.pop("readOnlyRootFilesystem", False):
        options += ["--read-only", "--read-only-tmpfs=false"]
    if context.pop("seccompProfile", None) != {"type": "RuntimeDefault"}:
        options.append("--security-opt=seccomp=unconfined")
    context.pop("runAsNonRoot", None)
    assert context == {}
    return options


class Pod:
    """Runs an admitted pod, with the folders and control groups that a kubelet makes for it.

    Use it in a `with`. It is on the machine's network, and its resources are not limited.
    """

    def __init__(self, cluster, manifest):
        self.cluster = cluster
        self.machine = cluster.machine
        self.manifest = manifest
        self.spec = manifest["spec"]
        self.namespace, self.name, self.uid = (
            manifest["metadata"][key] for key in ("namespace", "name", "uid"))
        self._started = []

    def __enter__(self):
        logs = f"log/pods/{self.namespace}_{self.name}_{self.uid}"
        for container in self.spec["containers"]:
            (self.machine.folder / logs / container["name"]).mkdir(parents=True, exist_ok=True)
        self._volumes = {volume["name"]: self._make_volume(volume)
                         for volume in self.spec.get("volumes", ())}
        self._pid = "host" if self.spec.get("hostPID") else "private"
        try:
            if self.spec.get("shareProcessNamespace"):
                self._run("pause", "--user=65535", BASE, "sleep", "infinity")
                self._pid = f"container:{self.container('pause')}"
            for container in self.spec["containers"]:
                self._start(container)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        for name in reversed(self._started):
            print(f"{name}: {self.log(name)}")
            self.machine.podman("rm", "--force", self.container(name))

    def _make_volume(self, volume):
        if "hostPath" in volume:
            if volume["hostPath"]["type"] == "DirectoryOrCreate":
                self.machine.run("mkdir", "-p", "-m", "755", volume["hostPath"]["path"])
            return volume["hostPath"]["path"]
        folder = self.machine.folder / "volumes" / self.uid / volume["name"]
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o777)
        files = {}
        if source := volume.get("secret"):
            files = self.cluster.secret(self.namespace, source["secretName"])
        elif source := volume.get("configMap"):
            files = self.cluster.get(self.namespace, "configmap", source["name"])["data"]
        for name, text in files.items():
            (folder / name).write_text(text)
            os.chmod(folder / name, source["defaultMode"])
        return folder

    def _value_of(self, variable):
        source = variable.get("valueFrom", {})
        if "fieldRef" in source:
            part, key = source["fieldRef"]["fieldPath"].split(".")
            return self.manifest[part][key]
        if secret := source.get("secretKeyRef"):
            return self.cluster.secret(self.namespace, secret["name"])[secret["key"]]
        return variable["value"]

    def _termination_file(self, container):
        folder = self.machine.folder / "lib/kubelet/pods" / self.uid / "containers"
        file = folder / container["name"] / "0123abcd"
        file.parent.mkdir(parents=True)
        file.touch()
        return file

    def _start(self, container):
        variables = {each["name"]: self._value_of(each) for each in container.get("env", ())}
        options = _security_options({**self.spec["securityContext"],
                                     **container.get("securityContext", {})})
        options += [f"--env={name}={value}" for name, value in variables.items()]
        options += [f"--volume={self._volumes[mount['name']]}:{mount['mountPath']}:"
                    + ("ro" if mount.get("readOnly") else "rw")
                    for mount in container.get("volumeMounts", ())]
        options.append(f"--volume={self._termination_file(container)}:/dev/termination-log")
        if "command" in container:
            options.append(f"--entrypoint={json.dumps(container['command'])}")
        arguments = [re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], word)
                     for word in container.get("args", ())]
        self._run(container["name"], *options, container["image"], *arguments)

    def _run(self, name, *arguments):
        self.machine.podman(
            "run", "--detach", "--pull=never", f"--name={self.container(name)}",
            f"--pid={self._pid}", f"--hostname={self.name}", "--passwd=false",
            f"--cgroup-parent=/kubepods/burstable/pod{self.uid}", *arguments)
        self._started.append(name)

    def container(self, name):
        return f"{self.name}-{name}"

    def log(self, name):
        result = self.machine.podman("logs", self.container(name))
        return result.stdout + result.stderr

    def exec(self, name, *command, **options):
        return self.machine.podman("exec", self.container(name), *command, **options)

    def probe(self, kind):
        """Whether that probe of the first container succeeds, as asked from another address."""
        container = self.spec["containers"][0]
        request = container[kind]["httpGet"]
        port, = (each["containerPort"] for each in container["ports"]
                 if each["name"] == request["port"])
        return self.machine.run("curl", "-qfs", "--noproxy", "*",
                                f"{ADDRESS}:{port}{request['path']}", status=None).returncode == 0
