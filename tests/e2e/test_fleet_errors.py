"""The shapes in which ClickHouse's releases report an error, from a server that only fails."""
import http.server
import json
import threading

import pytest

from harness.daemon import inlinewatch

MESSAGE = "Code: 241. DB::Exception: Memory limit (total) exceeded. (MEMORY_LIMIT_EXCEEDED)"
IN_JSON = json.dumps({"meta": [], "data": [], "rows": 0, "exception": MESSAGE}, indent="\t")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        status, body = self.server.answer
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture(scope="module")
def server():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as made:
        threading.Thread(target=made.serve_forever, args=(0.01,), daemon=True).start()
        yield made
        made.shutdown()


@pytest.mark.parametrize("question", ["reasons", "unstable", "changes"])
@pytest.mark.parametrize("status, body", [
    (500, MESSAGE + "\n"), (500, IN_JSON), (200, IN_JSON),
    (200, '{\n\t"data":\n\t[\n\t\t{"a": 1}\r\n__exception__\r\n' + MESSAGE + "\n"),
], ids=["text", "JSON", "JSON with status 200", "after rows"])
def test_an_error_is_shown_and_is_no_empty_table(server, question, status, body):
    server.answer = status, body
    result = inlinewatch("fleet", question, "--clickhouse",
                         f"http://127.0.0.1:{server.server_port}", env={"no_proxy": "*"}, status=3)
    assert f"answered {status}: {MESSAGE}" in result.stderr
    assert result.stdout == ""
