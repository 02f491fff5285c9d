"""What a warm service's clients notice of an attach with sampling, and of --predict."""
import http.client
import threading
import time
import urllib.parse

from bench.measuring import Row, build, cpu_of_reaped
from harness.waiting import wait_for

WARM_SECONDS = 20
QUIET_SECONDS = 10
TARGET_MS = 100


class Client(threading.Thread):
    """Sends one request after another."""

    def __init__(self, url):
        super().__init__(daemon=True)
        self.connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc)
        self.slowest = 0
        self.is_done = False
        self.start()

    def run(self):
        while not self.is_done:
            start = time.monotonic()
            self.connection.request("GET", "/")
            self.connection.getresponse().read()
            self.slowest = max(self.slowest, time.monotonic() - start)

    def slowest_ms_during(self, action):
        self.slowest = 0
        result = action()
        return 1000 * self.slowest, result


def measure(lab):
    service = lab.start(build("WarmService", aspnet=True))
    client = Client(service.expect(r"^http://\S+")[0])
    time.sleep(WARM_SECONDS)
    unwatched, _ = client.slowest_ms_during(lambda: time.sleep(QUIET_SECONDS))

    def attach():
        daemon = lab.daemon("--sample-hz", 19)
        wait_for(lambda: daemon.get("/v1/hot")["items"], "a named sample", 60)
        return daemon
    attaching, daemon = client.slowest_ms_during(attach)
    predicting, cpu = client.slowest_ms_during(
        lambda: cpu_of_reaped(lambda: daemon.cli("findings", "--predict")))
    client.is_done = True
    client.join()
    yield Row("Slowest reply of a warm service on the first day", f"Under {TARGET_MS} ms",
              f"{attaching:.0f} ms in the attach, {predicting:.0f} ms in `--predict` "
              f"({cpu:.1f} s of CPU); {unwatched:.0f} ms unwatched",
              max(attaching, predicting) < TARGET_MS)
