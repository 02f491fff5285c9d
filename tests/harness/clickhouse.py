"""ClickHouse servers of a test's own, on loopback."""
import http.client
import json
import os
import re
import shutil
import socket
import sys

from harness.child import Child, run
from harness.paths import ROOT, cached

SERVER = shutil.which("clickhouse-server", path="/usr/sbin:/usr/bin")
CURRENT_ENGINE = "26.7.3-stable.1"
USER = "shipper"
PASSWORD = "s3cret:with colon"

CONFIG = """<yandex>
<logger><console>1</console><level>information</level></logger>
<listen_host>127.0.0.1</listen_host>
<http_port>{http_port}</http_port><tcp_port>{tcp_port}</tcp_port>
<path>{folder}/data/</path><tmp_path>{folder}/tmp/</tmp_path>
<users_config>users.xml</users_config>
<mark_cache_size>268435456</mark_cache_size>
<remote_servers><inlinewatch>{shards}</inlinewatch></remote_servers>
</yandex>"""
SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"
ACCOUNT = """<{0}><password>{1}</password><networks><ip>127.0.0.1</ip></networks>
<profile>{2}</profile><quota>default</quota></{0}>"""
USERS = f"""<yandex>
<profiles><default><background_pool_size>2</background_pool_size></default>
<reader><readonly>1</readonly></reader></profiles>
<quotas><default/></quotas>
<users>{ACCOUNT.format("default", "", "default")}{ACCOUNT.format(USER, PASSWORD, "default")}
{ACCOUNT.format("reader", "", "reader")}</users>
</yandex>"""


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class Server:
    def __init__(self, lab, folder, http_port, tcp_port, shard_ports):
        self.lab = lab
        self.port = http_port
        self.url = f"http://127.0.0.1:{http_port}"
        self.child = None
        self.config = folder / "config.xml"
        folder.mkdir()
        (folder / "users.xml").write_text(USERS)
        self.config.write_text(CONFIG.format(
            http_port=http_port, tcp_port=tcp_port, folder=folder,
            shards="".join(SHARD.format(port) for port in shard_ports)))

    def start(self, wrapper=()):
        self.child = self.lab.adopt(
            Child([*wrapper, SERVER, f"--config-file={self.config}"], cwd=self.config.parent))

    def wait_until_ready(self):
        self.child.expect("Ready for connections")

    def execute(self, statement):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request("POST", "/?output_format_json_quote_64bit_integers=0",
                               statement.encode())
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        assert response.status == 200, text
        return text

    def rows(self, query):
        return json.loads(self.execute(f"{query} FORMAT JSONCompact"))["data"]

    def load(self, name):
        """Runs a file of fleet/, as clickhouse-client --multiquery does."""
        text = re.sub(r"--.*", "", (ROOT / "fleet" / name).read_text())
        for statement in filter(str.strip, text.split(";")):
            self.execute(statement)


def engine_library():
    machine = "arm64" if os.uname().machine == "aarch64" else "x64"
    package = f"@chdb/lib-linux-{machine}-gnu"

    def install(folder):
        run(["npm", "install", "--ignore-scripts", "--prefix", folder,
             f"{package}@{CURRENT_ENGINE}"], seconds=900)
    return cached(f"chdb-{CURRENT_ENGINE}", install) / "node_modules" / package / "libchdb.so"


def start_current_engine(lab):
    """One server, with no users and no cluster."""
    server = Server(lab, lab.folder / "engine", *free_ports(2), [])
    server.child = lab.adopt(Child([
        sys.executable, ROOT / "tests" / "harness" / "clickhouse_engine.py", engine_library(),
        lab.folder / "engine" / "data", server.port]))
    server.wait_until_ready()
    server.load("schema.sql")
    return server


def start_cluster(lab, shards):
    ports = free_ports(2 * shards)
    servers = [Server(lab, lab.folder / f"clickhouse{i}", ports[i], ports[shards + i],
                      ports[shards:]) for i in range(shards)]
    for server in servers:
        server.start()
    for server in servers:
        server.wait_until_ready()
        server.load("schema.sql")
        server.load("cluster.sql")
    return servers
