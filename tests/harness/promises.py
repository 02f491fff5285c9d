"""What a release promises: its names, and its answers from a database. See tests/releases/."""
import contextlib
import re
import shutil
import sqlite3
import urllib.parse

from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import INLINEWATCHD, ROOT

RELEASES = ROOT / "tests" / "releases"
ANY = "(any value)"
# Wording may improve.
PROSE = {"advice", "meaning", "message", "detail", "no_data_detail", "warning", "problem"}
# Of the daemon that answers, and not of the database.
LIVE = {"version", "started", "uptime_seconds", "database_size", "features"}


def serve_copy(lab, database):
    """A daemon on a copy, which must not be pruned however old it is."""
    shutil.copyfile(database, lab.db)
    config = lab.folder / "inlinewatch.conf"
    config.write_text("[store]\nmax_age = 0\n")
    return lab.daemon("--no-attach", "--config", config)


def _options_in(help_text):
    lines = re.findall(r"^  (-\S.*?)(?:  |$)", help_text, re.MULTILINE)
    return {option for line in lines for option in re.findall(r"(?<![\w-])--?[a-z][\w-]*", line)}


def options():
    """By command, as --help lists them."""
    found = {"inlinewatchd": _options_in(run([INLINEWATCHD, "--help"]).stdout)}
    for command in re.findall(r"^  ([a-z]+)  ", inlinewatch("--help").stdout, re.MULTILINE):
        found[f"inlinewatch {command}"] = _options_in(inlinewatch(command, "--help").stdout)
    return found


def _configuration_keys():
    settings = run([INLINEWATCHD, "--check-config", "--config", "/dev/null"]).stdout
    for section, body in re.findall(r"^\[(\w+)\]\n([^[]*)", settings, re.MULTILINE):
        for key in re.findall(r"^(\w+) =", body, re.MULTILINE):
            yield f"[{section}] {key}"


def _schema_names(schema, name):
    """Each field with its type, and each value that it may take."""
    types = schema.get("type", [])
    for type in [types] if isinstance(types, str) else types:
        yield f"{name}: {type}"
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
        "options": sorted(f"{command} {option}" for command, each in options().items()
                          for option in each),
        "configuration": sorted(_configuration_keys()),
        "openapi": sorted(set(_openapi_names(daemon.get("/openapi.json")))),
        "metrics": sorted(metrics),
    }


def view_rows(database, view, where="caller = 'Shop.Cart.Total(int)'"):
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as db:
        db.row_factory = sqlite3.Row
        rows = db.execute(f"SELECT * FROM {view} WHERE {where} ORDER BY build, id")
        return [dict(row) for row in rows]


def _masked(value, free):
    if isinstance(value, list):
        return [_masked(item, free) for item in value]
    if isinstance(value, dict):
        return {key: ANY if key in free else _masked(item, free) for key, item in value.items()}
    return value


def reply(daemon, request):
    """The status and the body, less what may differ from one release or day to the next."""
    answer = daemon.request(request)
    path = urllib.parse.urlsplit(request).path
    if path == "/metrics":
        samples = re.findall(r"^(\w\S*?)(\{.*\})? (\S+)$", answer.text, re.MULTILINE)
        body = {name + labels: value if labels else ANY for name, labels, value in samples
                if name != "inlinewatch_build_info"}
    elif "json" in answer.headers["Content-Type"]:
        body = _masked(answer.json(), PROSE | LIVE if path == "/v1/status" else PROSE)
    else:
        body = answer.text if path == "/healthz" else ANY
    return {"status": answer.status, "type": answer.headers["Content-Type"], "body": body}


def broken(promised, actual, where=""):
    """Each way in which `actual` lacks or changes what was promised. It may have more fields."""
    if promised == ANY:
        return
    if isinstance(promised, dict) and isinstance(actual, dict):
        for key, value in promised.items():
            if key in actual:
                yield from broken(value, actual[key], f"{where}.{key}")
            else:
                yield f"{where}.{key} is gone"
    elif isinstance(promised, list) and isinstance(actual, list):
        yield from _broken_rows(promised, actual, where)
    elif promised != actual or isinstance(promised, bool) != isinstance(actual, bool):
        yield f"{where} was {promised!r}, and is {actual!r}"


def _broken_rows(promised, actual, where):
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
