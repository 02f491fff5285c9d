"""What a release promises: its names, and its answers from a database. See tests/releases/.

scripts/record-release keeps what these functions return, and `broken` compares it with today's.
"""
import contextlib
import csv
import gzip
import io
import json
import re
import shlex
import shutil
import sqlite3
import urllib.parse

from harness import dotnet
from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import BUILD, INLINEWATCHD, ROOT

RELEASES = ROOT / "tests" / "releases"
FIRST_RELEASE = "b219b88"
VIEWS = ("decisions", "callsites")
ANY = "(any value)"
# Only the type of these is promised. Wording may improve,
PROSE = {"advice", "meaning", "message", "detail", "details", "no_data_detail", "warning",
         "problem", "summary", "gap_detail", "coverage_detail", "unnamed"}
# these belong to the daemon that answers and not to the database,
LIVE = {"version", "started", "uptime_seconds", "database_size", "features", "rights",
        "unseen_processes", "visibility_problem", "notes"}
# and these lists grow as the program learns to tell more.
GROWING = re.compile(r"\b(findings|reasons)\b")
# How the lines of a report start, which editors and scripts look for.
LANDMARK = re.compile(r"^(?:\S+: warning IW\d+:|\S+:\d+: (?:ok|failed|unknown):"
                      r"|(?:regression|new_refusal|improvement|drift)\b.*?: .*?\))", re.MULTILINE)
CONTENT_TYPES = {"application/json": "json", "application/x-ndjson": "ndjson", "text/csv": "csv"}
HEADERS = ("Content-Type", "Inlinewatch-Next", "Inlinewatch-Cursor")


def recorded(release, name):
    """The views are compressed, because they are kept whole."""
    if name == "views":
        return json.loads(gzip.decompress((release / "views.json.gz").read_bytes()))
    return json.loads((release / f"{name}.json").read_text())


def serve_copy(lab, database):
    """A daemon on a copy, which must not be pruned however old it is."""
    shutil.copyfile(database, lab.db)
    config = lab.folder / "inlinewatch.conf"
    config.write_text("[store]\nmax_age = 0\n")
    return lab.daemon("--no-attach", "--config", config).wait_until_serving()


def _option_lines():
    """By command, the left column of --help, such as "-o, --output FILE"."""
    helps = {"inlinewatchd": run([INLINEWATCHD, "--help"]).stdout}
    for command in re.findall(r"^  ([a-z]+)  ", inlinewatch("--help").stdout, re.MULTILINE):
        helps[f"inlinewatch {command}"] = inlinewatch(command, "--help").stdout
    return {command: re.findall(r"^  (-\S.*?)(?:  |$)", text, re.MULTILINE)
            for command, text in helps.items()}


def _options_in(line):
    return re.findall(r"(?<![\w-])--?[a-z][\w-]*", line)


def options():
    """By command, as --help lists them."""
    return {command: {option for line in lines for option in _options_in(line)}
            for command, lines in _option_lines().items()}


def _option_names(command, line):
    spellings = _options_in(line)
    value = line.rpartition(spellings[-1])[2].strip()
    takes = "may take a" if value.startswith("[") else "takes a" if value else "takes no"
    for option in spellings:
        if option.startswith("--"):
            yield f"{command} {option} {takes} value"
        else:
            yield f"{command} {option} is {spellings[-1]}"


def _schema_names(schema, name):
    """Each field with its types and default, and each value that it may take."""
    if types := schema.get("type"):
        yield f"{name}: {types if isinstance(types, str) else ' or '.join(sorted(types))}"
    if "default" in schema:
        yield f"{name} defaults to {schema['default']}"
    for value in schema.get("enum", []):
        yield f"{name} = {value}"
    if "$ref" in schema:
        yield f"{name}: {schema['$ref'].rpartition('/')[2]}"
    for field, inner in schema.get("properties", {}).items():
        yield from _schema_names(inner, f"{name}.{field}")
    if "items" in schema:
        yield from _schema_names(schema["items"], f"{name}[]")
    for inner in (*schema.get("anyOf", []), *schema.get("oneOf", [])):
        yield from _schema_names(inner, name)


def _openapi_names(document):
    for name, schema in document["components"].get("schemas", {}).items():
        yield from _schema_names(schema, name)
    for path, item in document["paths"].items():
        yield path
        for parameter in item["get"].get("parameters", []):
            yield from _schema_names(parameter["schema"], f"{path}?{parameter['name']}")
        content = item["get"]["responses"]["200"].get("content", {})
        yield from _schema_names(content.get("application/json", {}).get("schema", {}), f"{path}#")


def names(daemon):
    metrics = re.findall(r"^# TYPE (.*)", daemon.request("/metrics").text, re.MULTILINE)
    return {
        "options": sorted(name for command, lines in _option_lines().items() for line in lines
                          for name in _option_names(command, line)),
        "openapi": sorted(set(_openapi_names(daemon.get("/openapi.json")))),
        "metrics": sorted(metrics),
    }


def _table(columns, rows):
    return {"columns": columns, "rows": [dict(zip(columns, row, strict=True)) for row in rows]}


def view(database, name, where="1"):
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as db:
        rows = db.execute(f"SELECT * FROM {name} WHERE {where} ORDER BY build, id")
        return _table([column[0] for column in rows.description], rows)


def _read_csv(text):
    """A cell that holds objects is JSON, and they may gain fields too."""
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    rows = [[json.loads(cell) if cell.startswith(("[{", "{")) else cell for cell in row]
            for row in rows]
    return {**_table(header, rows), "line_end": re.search(r"\r?\n", text)[0]}


def _cells(line):
    return line.split("\t") if "\t" in line else re.split(" {2,}", line.strip())


def _read_text(text):
    """Of text that is no table, only the landmarks are promised."""
    heading, *lines = map(_cells, text.splitlines() or [""])
    if len(heading) > 1 and all(re.fullmatch(r"\w+", cell) for cell in heading):
        # A note on further pages may follow the rows.
        return _table(heading, [cells for cells in lines if len(cells) > 1])
    if len(heading) > 1 and heading[0].isupper():
        return {"columns": [re.match(r"\w+", cell)[0] for cell in heading]}
    return {"landmarks": LANDMARK.findall(text)}


def _read_settings(text):
    sections = re.findall(r"^\[(\w+)\]\n((?:.+\n)*)", text, re.MULTILINE)
    return {name: dict(re.findall(r"^(\w+) = ?(.*)", body, re.MULTILINE))
            for name, body in sections}


def _read_metrics(text):
    """A sample without labels describes the daemon, and not the database."""
    samples = re.findall(r"^(\w\S*?)(\{.*\})? (\S+)$", text, re.MULTILINE)
    return {name + labels: value if labels else ANY for name, labels, value in samples
            if name != "inlinewatch_build_info"}


READERS = {
    "json": json.loads, "ndjson": lambda text: [json.loads(line) for line in text.splitlines()],
    "csv": _read_csv, "text": _read_text, "settings": _read_settings, "/metrics": _read_metrics,
    "/healthz": str, "/livez": str, "/readyz": str,
}


def _masked(value, free):
    if isinstance(value, list):
        return [_masked(item, free) for item in value]
    if isinstance(value, dict):
        return {key: _type_of(item) if key.lower() in free else _masked(item, free)
                for key, item in value.items()}
    return value


def _type_of(value):
    """Words may come where there were none."""
    return ANY if value is None else f"(any {type(value).__name__})"


def _content(text, format, question):
    free = PROSE | LIVE if re.search("status|doctor", question) else PROSE
    if GROWING.search(question):
        free = free | {"total"}
    return _masked(READERS[format](text), free)


def reply(daemon, request):
    """The status, headers and body, less what may differ from one release or day to the next."""
    answer = daemon.request(request)
    path = urllib.parse.urlsplit(request).path
    format = CONTENT_TYPES.get(answer.headers.get_content_type(), "text")
    return {"status": answer.status,
            "headers": {name: answer.headers[name] for name in HEADERS if name in answer.headers},
            "body": _content(answer.text, path if path in READERS else format, request)}


def outcome(folder, line):
    """What a command line does in a folder. What follows `<<<` is its input."""
    command, _, input = line.partition(" <<< ")
    program, *words = shlex.split(command)
    env = {"STATE_DIRECTORY": folder, "INLINEWATCH_CLICKHOUSE": None}
    result = run([BUILD.resolve() / program, *words], env, status=None, cwd=folder, text=False,
                 input=input.encode())
    output = result.stdout.decode().replace(str(folder), ".")
    named = re.search(r"--format (json|ndjson|csv)", command)
    format = "settings" if "--check-config" in words else named[1] if named else "text"
    found = {"status": result.returncode, "output": output and _content(output, format, command)}
    if result.returncode != 0:
        found["says_why"] = bool(result.stderr)
    return found


EVERY_KEY = """\
[watch]
include = shop*, "two words"
include = cart
exclude = test-*
diagnostic_port = port
sample_hz = 19
rundown = no
own = Shop.*
source_roots = /srv/src
[store]
db = elsewhere/history.db
max_age = 2w
max_size = 500MB
keep_source = no
[http]
listen = [::1]:8186
token_file = token
trust_loopback = no
cors_origin = https://grafana.example.com
[changes]
accept_file = accepted
"""


def command_folder(lab, database):
    """Holds the files that the recorded command lines name."""
    folder = lab.folder / "commands"
    folder.mkdir()
    (folder / "every-key.conf").write_text(EVERY_KEY)
    (folder / "token").write_text("a-word-that-opens-nothing\n")
    (folder / "token").chmod(0o600)
    (folder / "accepted").write_text("refused Cart.Total -> Tax.On\n")
    lab.trace(dotnet.build("hello"), env=dotnet.UNTIERED).rename(folder / "hello.nettrace")
    shutil.copyfile(database, folder / "shop.db")
    for baseline in database.parent.glob("*.baseline"):
        shutil.copy(baseline, folder)
    return folder


# A release's answers that were wrong: where the value is, what it was, what it is, and why.
CORRECTIONS = [
    ("landmarks[0]", "/srv/shop/src/Cart.cs(63,13): warning IW001:",
     "/srv/shop/src/Cart.cs(63,46): warning IW001:",
     "A finding pointed at the start of the statement, and not at the call."),
    ("items[54].scope", "call site", "callee",
     "The reason `generic virtual` is about a call inside the callee."),
]


def is_correction(fault):
    return any(fault.endswith(f"{where} was {old!r}, and is {new!r}")
               for where, old, new, _reason in CORRECTIONS)


def broken(promised, actual, where=""):
    """Each way in which `actual` lacks or changes what was promised.

    It may have more fields, and more columns at the end. If `where` names a list that grows, it may
    have more rows as well.
    """
    if promised == ANY:
        return
    if isinstance(promised, dict) and isinstance(actual, dict):
        for key, value in promised.items():
            if key not in actual:
                yield f"{where}.{key} is gone"
            elif key == "columns":
                yield from _broken_columns(value, actual[key], where)
            else:
                yield from broken(value, actual[key], f"{where}.{key}")
    elif isinstance(promised, list) and isinstance(actual, list):
        yield from _broken_rows(promised, actual, where)
    elif promised != actual or type(promised) is not type(actual):
        yield f"{where} was {promised!r}, and is {actual!r}"


def _broken_columns(promised, actual, where):
    if actual[:len(promised)] != promised:
        yield f"{where} had the columns {promised}, and has {actual}"


def _broken_rows(promised, actual, where):
    if GROWING.search(where):
        yield from _broken_growing_rows(promised, actual, where)
    elif len(promised) != len(actual):
        yield f"{where} had {len(promised)} rows, and has {len(actual)}"
    else:
        for index, (old, new) in enumerate(zip(promised, actual)):
            yield from broken(old, new, f"{where}[{index}]")


def _broken_growing_rows(promised, actual, where):
    """Rows keep their order. New ones, such as a new kind of finding, may come between."""
    position = 0
    for index, row in enumerate(promised):
        match = next((at for at in range(position, len(actual))
                      if not any(broken(row, actual[at]))), None)
        if match is None and position == len(actual):
            yield f"{where}[{index}] is gone"
        elif match is None:
            yield from broken(row, actual[position], f"{where}[{index}]")
            position += 1
        else:
            position = match + 1
