"""A real inlinewatchd on a free port, and a client for its API."""
import http.client
import json
import urllib.parse
from dataclasses import dataclass

from harness.child import Child, run
from harness.paths import INLINEWATCH, INLINEWATCHD
from harness.waiting import DEADLINE_SECONDS, wait_for


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


def inlinewatch(*arguments, **options):
    """Runs the command-line tool; see harness.child.run."""
    return run([INLINEWATCH, *arguments], **options)


class Daemon(Child):
    def __init__(self, db, *options, wrapper=(), listen="127.0.0.1:0", program=INLINEWATCHD,
                 **child_options):
        """`options` must keep the daemon to the test's own processes."""
        options = [str(option) for option in options]
        assert {"--pid", "--include", "--no-attach", "--config"} & set(options) or wrapper
        if "--config" not in options:
            options += ["--config", "/dev/null"]
        self.db = db
        super().__init__([*wrapper, program, "--db", db, "--listen", listen, *options],
                         **child_options)
        try:
            self.port = int(self.expect(r"listening on \S+:(\d+)\D")[1])
        except AssertionError:
            self.kill()
            raise
        self.url = f"http://127.0.0.1:{self.port}"

    def request(self, path, headers=None, method="GET", **parameters):
        """A parameter loses a trailing underscore, so from_ is sent as from."""
        query = {name.rstrip("_"): value for name, value in parameters.items()}
        if query:
            path += "?" + urllib.parse.urlencode(query, quote_via=urllib.parse.quote)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE_SECONDS)
        try:
            connection.request(method, path, headers=headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, **parameters):
        reply = self.request(path, **parameters)
        assert reply.status == 200, f"{path} {parameters}: {reply.status} {reply.text}"
        return reply.json()

    def items(self, path, **parameters):
        """The rows of every page."""
        parameters.setdefault("limit", 10000)
        page = self.get(path, **parameters)
        rows = page["items"]
        while page.get("next"):
            page = self.get(path, **{**parameters, "after": page["next"]})
            rows += page["items"]
        return rows

    def wait_until_serving(self):
        """A daemon listens while it upgrades its database, but answers no query."""
        wait_for(lambda: self.request("/healthz").status == 200, "the database", 600)
        return self

    def wait_for_items(self, path, **parameters):
        """Waits until the list has rows. A name in a filter may be unknown until then."""
        def look():
            known = self.request(path, **{**parameters, "limit": 1}).status != 404
            return known and self.items(path, **parameters)
        return wait_for(look, f"rows from {path} {parameters}")

    def wait_for_process(self, pid, state="attached"):
        def look():
            rows = self.items("/v1/processes")
            return next((row for row in rows if (row["pid"], row["state"]) == (pid, state)), None)
        return wait_for(look, f"process {pid} to be {state}")

    def cli(self, *arguments, env=None, **options):
        return inlinewatch(*arguments, env={"INLINEWATCH_URL": self.url, **(env or {})}, **options)
