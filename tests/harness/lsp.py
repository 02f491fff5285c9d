"""A small editor: it starts `inlinewatch lsp`, and speaks LSP 3.17 to it."""
import contextlib
import json
import re
import subprocess
import threading

from harness.child import environment
from harness.paths import INLINEWATCH
from harness.waiting import DEADLINE_SECONDS, wait_for

CAPABILITIES = {
    "workspace": {"inlayHint": {"refreshSupport": True}, "codeLens": {"refreshSupport": True}},
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}},
    "window": {"workDoneProgress": True, "showDocument": {"support": True}},
}
EVERYTHING = {"start": {"line": 0, "character": 0}, "end": {"line": 1 << 30, "character": 0}}
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def framed(message):
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def lines_of(text):
    """With their ends, which for the protocol are only LF, CRLF and CR."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text) + [""]


def offset_of(text, position, encoding="utf-16"):
    codec, width = CODECS[encoding]
    lines = lines_of(text)
    start = lines[position["line"]].encode(codec)[:position["character"] * width].decode(codec)
    return sum(map(len, lines[:position["line"]])) + len(start)


def position_of(text, offset, encoding="utf-16"):
    codec, width = CODECS[encoding]
    lines = re.split(r"\r\n|\r|\n", text[:offset])
    return {"line": len(lines) - 1, "character": len(lines[-1].encode(codec)) // width}


def applied(text, edits):
    for edit in sorted(edits, key=lambda edit: -offset_of(text, edit["range"]["start"])):
        start, end = (offset_of(text, edit["range"][side]) for side in ("start", "end"))
        text = text[:start] + edit["newText"] + text[end:]
    return text


class Editor:
    def __init__(self, *arguments, env=None, program=INLINEWATCH):
        self.process = subprocess.Popen([program, "lsp", *map(str, arguments)],
                                        env=environment(env), stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE)
        self.encoding = "utf-16"
        self.received = []
        self._answers = {}
        self._last_id = 0
        self._arrival = threading.Condition()
        self._writing = threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        while header := self.process.stdout.readline():
            assert self.process.stdout.readline() == b"\r\n"
            length = int(re.fullmatch(rb"Content-Length: (\d+)\r\n", header)[1])
            message = json.loads(self.process.stdout.read(length))
            assert message["jsonrpc"] == "2.0"
            if "id" in message and message.get("method") not in (None, "window/showMessageRequest"):
                with contextlib.suppress(OSError, ValueError):
                    self.send({"id": message["id"], "result": None})
            with self._arrival:
                self.received.append(message)
                if "method" not in message:
                    self._answers[message["id"]] = message
                self._arrival.notify_all()

    def write(self, data):
        with self._writing:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def send(self, message):
        self.write(framed({"jsonrpc": "2.0", **message}))

    def notify(self, method, **params):
        self.send({"method": method, "params": params})

    def begin(self, method, **params):
        """Sends a request, and returns its id."""
        self._last_id += 1
        self.send({"id": self._last_id, "method": method, "params": params})
        return self._last_id

    def answer_to(self, request_id):
        with self._arrival:
            assert self._arrival.wait_for(lambda: request_id in self._answers, DEADLINE_SECONDS)
            return self._answers.pop(request_id)

    def request(self, method, **params):
        answer = self.answer_to(self.begin(method, **params))
        assert "error" not in answer, answer
        return answer["result"]

    def refusal(self, method, **params):
        return self.answer_to(self.begin(method, **params))["error"]

    def heard(self, method):
        """The params of each notification or request of that name so far."""
        return [message.get("params") for message in list(self.received)
                if message.get("method") == method]

    def initialize(self, capabilities=None, **settings):
        self.capabilities = self.request(
            "initialize", processId=None, rootUri=None, initializationOptions=settings,
            capabilities={**CAPABILITIES, **(capabilities or {})})["capabilities"]
        self.encoding = self.capabilities["positionEncoding"]
        self.notify("initialized")
        return self

    def configure(self, **settings):
        self.notify("workspace/didChangeConfiguration", settings={"inlinewatch": settings})

    def execute(self, name, *arguments):
        return self.request("workspace/executeCommand", command=f"inlinewatch.server.{name}",
                            arguments=arguments)

    def run(self, command):
        """Runs a Command that the server gave."""
        return self.request("workspace/executeCommand", command=command["command"],
                            arguments=command["arguments"])

    def open(self, path, text=None):
        return Document(self, path, path.read_bytes().decode() if text is None else text)

    def quit(self):
        self.request("shutdown")
        self.notify("exit")
        return self.process.wait(DEADLINE_SECONDS)

    def kill(self):
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()


class Document:
    def __init__(self, editor, path, text):
        self.editor, self.uri, self.text, self.version = editor, path.as_uri(), text, 1
        editor.notify("textDocument/didOpen", textDocument={
            "uri": self.uri, "languageId": "csharp", "version": 1, "text": text})

    def request(self, method, **params):
        return self.editor.request(method, textDocument={"uri": self.uri}, **params)

    def position(self, offset):
        return position_of(self.text, offset, self.editor.encoding)

    def offset(self, position):
        return offset_of(self.text, position, self.editor.encoding)

    def at(self, words):
        return self.position(self.text.index(words))

    def within(self, span):
        return self.text[self.offset(span["start"]):self.offset(span["end"])]

    def splice(self, start, end, new):
        change = {"range": {"start": self.position(start), "end": self.position(end)}, "text": new}
        self.text = self.text[:start] + new + self.text[end:]
        self.version += 1
        self.editor.notify("textDocument/didChange", contentChanges=[change],
                           textDocument={"uri": self.uri, "version": self.version})

    def replace(self, old, new):
        start = self.text.index(old)
        self.splice(start, start + len(old), new)

    def save(self):
        self.editor.notify("textDocument/didSave", textDocument={"uri": self.uri})

    def hints(self):
        return self.request("textDocument/inlayHint", range=EVERYTHING)

    def labels(self):
        """(The word that the hint follows, its label), for each hint."""
        return [(re.search(r"\w*$|$", self.text[:self.offset(hint["position"])][-80:])[0],
                 hint["label"]) for hint in self.hints()]

    def hover(self, words):
        return self.request("textDocument/hover", position=self.at(words))

    def lenses(self):
        return self.request("textDocument/codeLens")

    def actions(self, words, **context):
        """By their titles."""
        here = self.at(words)
        found = self.request("textDocument/codeAction", range={"start": here, "end": here},
                             context={"diagnostics": [], **context})
        return {action["title"]: action for action in found}

    def status(self):
        return self.request("inlinewatch/marks")["status"]

    def wait_for_diagnostics(self, condition=bool):
        def look():
            lists = [params["diagnostics"]
                     for params in self.editor.heard("textDocument/publishDiagnostics")
                     if (params["uri"], params.get("version")) == (self.uri, self.version)]
            return lists[-1:] if lists and condition(lists[-1]) else None
        return wait_for(look, "diagnostics")[0]
