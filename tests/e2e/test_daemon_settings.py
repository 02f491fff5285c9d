"""The daemon's command line, configuration file, reload and start-up refusals."""
import re
import signal
import socket

import pytest

from harness.child import Child, run
from harness.paths import INLINEWATCHD, ROOT
from harness.waiting import wait_for
from harness.watching import assert_records, configured_daemon, needs_root, reload, start_watched

PLAIN = """[watch]
include = shop, billing-*
exclude = *-batch
sample_hz = 19
source_roots = /srv/src
[store]
db = /var/lib/x/history.db
max_age = 30d
max_size = 1536MiB
keep_source = no
[http]
listen = 127.0.0.1:9000
"""
EXPECTED = {"include": "shop, billing-*", "exclude": "*-batch", "sample_hz": "19",
            "source_roots": "/srv/src", "db": "/var/lib/x/history.db", "max_age": "30d",
            "max_size": "1610612736", "keep_source": "no", "listen": "127.0.0.1:9000",
            "trust_loopback": "yes", "rundown": "auto"}


def check(lab, content, *options, status=0, env=None):
    path = lab.folder / "x.conf"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return run([INLINEWATCHD, "--config", path, "--check-config", *options], env, status)


def settings(lab, content, *options, env=None):
    return dict(re.findall(r"^(\w+) = (.+)$", check(lab, content, *options, env=env).stdout, re.M))


def each_value(replacement):
    return re.sub(r"= (.*)", replacement, PLAIN)


SPELLINGS = {
    "plain": PLAIN,
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "BOM": "\ufeff" + PLAIN,
    "UTF-16": ("\ufeff" + PLAIN).encode("utf-16-le"),
    "UTF-16BE": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "no last newline": PLAIN.rstrip(),
    "capitals": re.sub(r"(?m)^\[?\w+", lambda name: name[0].upper(), PLAIN).replace("no", "No"),
    "double quotes": each_value(r'= "\1"'),
    "single quotes": each_value(r"= '\1'"),
    "typeset quotes": each_value("=\u00a0\u201c\\1\u201d"),
    "comments": "; one\n" + PLAIN.replace("\n", " # it's \"two\n  # three\n"),
    "Latin-1 comment": b"# caf\xe9\n" + PLAIN.encode(),
    "indented": re.sub("(?m)^", "\t  ", PLAIN).replace(" = ", "\t=\t"),
    "colons and dashes": PLAIN.replace(" = ", ": ").replace("max_", "max-"),
    "long lines": "#" + "x" * 70000 + "\n" + PLAIN.replace("shop,", "shop," + " " * 70000),
    "repeated list key": PLAIN.replace("shop, ", "shop\ninclude = "),
    "semicolons": PLAIN.replace("shop, ", "shop; ").replace("*-batch", "*-batch;"),
    "semicolons without spaces": PLAIN.replace("shop, ", "shop;"),
    "semicolons in quotes": each_value(r'= "\1"').replace("shop, ", "shop; "),
    "brackets": re.sub(r"(include|source_roots) = (.*)", r"\1 = [\2]", PLAIN),
    "JSON lists": PLAIN.replace("shop, billing-*", '["shop","billing-*"]') + "[watch]\nown = []",
    "variables": PLAIN.replace("/srv/src", "${SOURCES}").replace("/var/lib/x", "$HOME"),
    "tilde": PLAIN.replace("/var/lib/x", "~"),
    "other units": PLAIN.replace("30d", "720 hours").replace("1536MiB", "1.5 G"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_reads_the_same_however_it_is_written(lab, spelling):
    env = {"HOME": "/var/lib/x", "SOURCES": "/srv/src"}
    assert settings(lab, SPELLINGS[spelling], env=env) == EXPECTED
    assert check(lab, SPELLINGS[spelling], env=env).stderr == ""


@pytest.mark.parametrize("section, line, meaning, warning", [
    ("store", "max_age = 6m", "360s", "write min or months"),
    ("store", "max_age = 1d30m", "88200s", "write min or months"),
    ("store", "max_age = 1h30m", "5400s", None),
    ("store", "max_age = 6 min", "360s", None),
    ("store", "max_age = 6 months", "180d", None),
    ("store", "db = /home/$USER/a.db", "/home/$USER/a.db", "letter by letter"),
    ("store", "db = /a.db;", '"/a.db;"', "last character"),
    ("watch", "source_roots = /a:/b", "/a:/b", "is one path"),
    ("watch", "exclude = dotnet ; MSBuild", "dotnet", "read as a comment"),
    ("watch", "exclude = dotnet ; the build tools", "dotnet", None),
    ("watch", "exclude = dotnet # MSBuild", "dotnet", None),
    ("watch", "exclude = [dotnet]", "[dotnet]", "drop the brackets"),
    ("watch", "exclude = [Ss]hop, api[12]", "[Ss]hop, api[12]", None),
    ("watch", "exclude = [[Ss]hop, api[12]]", "[Ss]hop, api[12]", None),
    ("watch", "exclude = [a, b];", "[a, b]", "lone bracket"),
    ("watch", "exclude = [a,", "[a", "lone bracket"),
    ("watch", 'exclude = "[a, b]"', "[a, b]", "lone bracket"),
    ("watch", 'exclude = "a", shop|api', "a, shop|api", "no groups"),
    ("watch", "exclude = ${NAME}, $NAME", "${NAME}, $NAME", "only in paths"),
    ("watch", "exclude = a, \\", "a, \\", "only names and commas"),
    ("watch", "exclude = a\uff0cb", "a\uff0cb", "only names and commas"),
    ("watch", "exclude = shop|api", "shop|api", "no groups"),
    ("watch", 'exclude = "Shop (old)"', '"Shop (old)"', None),
    ("watch", "include = .*shop", ".*shop", "not a regular expression"),
    ("watch", "own = Shop.*", "Shop.*", None),
    ("watch", "own = Shop.dll", "Shop.dll", "a file's ending"),
    ("http", "cors_origin = example.com", "example.com", "matches no page"),
    ("http", "cors_origin = https://example.com:3000", "https://example.com:3000", None),
])
def test_a_doubtful_spelling_keeps_its_meaning_with_a_warning(lab, section, line, meaning, warning):
    key = line.split()[0]
    result = check(lab, f"[{section}]\n{line}\n")
    assert f"\n{key} = {meaning}\n" in result.stdout
    if warning:
        assert f"x.conf:2: {key}: " in result.stderr and warning in result.stderr
    else:
        assert result.stderr == ""


def test_history_in_a_folder_named_after_a_variable_stays_in_use(lab):
    kept = lab.folder / "$HOME" / "a.db"
    kept.parent.mkdir()
    kept.touch()
    result = check(lab, "[store]\ndb = $HOME/a.db\n")
    assert f"db = {kept}\n" in result.stdout and "under that very name" in result.stderr


@pytest.mark.parametrize("content, message", [
    ("[watch]\n\nincldue = a", ':3: unknown key "incldue"; expected one of include,'),
    ("[wacth]", ":1: unknown section [wacth]"),
    ("[watch", ":1: a section's line"),
    ("include = a", ":1: include belongs under [watch]"),
    ("[http]\r\nmax_age = 1d", ":2: max_age belongs under [store]"),
    ("[watch]\ninclude = a,\n  b", ":3: expected KEY = VALUE"),
    ('[watch]\ninclude = "a', ":2: include: a quote is not closed"),
    ("[store]\ndb = /a\ndb = /b", ":3: db is already set on line 2"),
    ("[store]\ndb = $NOWHERE/a", ":2: db: the daemon's environment has no folder in NOWHERE"),
    ("[store]\nmax_age = 90", ':2: max_age: "90" is not an age'),
    ("[store]\nmax_age = 3M", "ambiguous"),
    ("[store]\nmax_age = 3ms", "ambiguous"),
    ("[store]\nmax_size = 1,5G", "is not a size"),
    ("[store]\nmax_size = 1e30G", "is not a size"),
    ("[store]\nmax_size = 2", "give a unit"),
    ("[store]\nkeep_source = maybe", "neither yes nor no"),
    ("[watch]\nsample_hz = -1", "whole number from 0 to 1000"),
    ("[http]\nlisten = 0.0.0.0:8185", "token"),
    ("[http]\nlisten = nonsense", ":2: listen: "),
    ("[http]\ntrust_loopback = no", "token_file"),
    ("[http]\ntoken_file = absent", "token_file: cannot read"),
    ("[http]\ntoken_file = /dev/null", "is empty"),
    ("[changes]\naccept_file = x.conf", "accept_file: "),
    (b"[watch]\ninclude = caf\xe9", ":2: the line is not UTF-8"),
    (b"\x7fELF\0\0", "is not text"),
])
def test_names_the_mistake(lab, content, message):
    assert message in check(lab, content, status=3).stderr


def test_printed_settings_read_back(lab):
    printed = check(lab, PLAIN + '[watch]\nown = "My App", a#b\n').stdout
    assert 'own = "My App", "a#b"' in printed
    assert check(lab, printed).stdout == printed


def test_options_override_the_file(lab):
    changed = settings(lab, PLAIN, "--include", "a b", "--db", "/d", "--sample-hz", "0")
    assert changed == {**EXPECTED, "include": '"a b"', "db": "/d", "sample_hz": "0"}


def test_every_key_is_an_option(lab):
    (lab.folder / "token").write_text("sesame-sesame-sesame")
    (lab.folder / "rules").write_text("")
    values = {"include": "a", "exclude": "b", "diagnostic_port": "/port", "sample_hz": "7",
              "own": "Shop.*", "source_roots": "src", "db": "/d", "max_age": "3d",
              "max_size": "5000000000", "keep_source": "yes", "listen": "0.0.0.0:1",
              "token_file": f"{lab.folder}/token", "trust_loopback": "no",
              "cors_origin": "https://a.test", "accept_file": f"{lab.folder}/rules",
              "rundown": "no"}
    options = [f"--{key.replace('_', '-')}={value}" for key, value in values.items()]
    assert settings(lab, PLAIN, *options).items() >= values.items()


def test_a_repeated_option_adds_to_a_list_and_replaces_anything_else(lab):
    changed = settings(lab, PLAIN, "--source-roots", "/a,b", "--max-age", "1d",
                       "--source-roots", "/c", "--max-age", "2d")
    assert (changed["source_roots"], changed["max_age"]) == ("/a,b, /c", "2d")


@pytest.mark.parametrize("option, warning", [
    ("--max-age=6m", "write min or months"), ("--max-age=6months", None),
    ("--cors-origin=example.com", "matches no page")])
def test_a_doubtful_option_gets_the_warning_of_its_key(option, warning):
    said = run([INLINEWATCHD, "--config", "/dev/null", "--check-config", option]).stderr
    assert said.count(warning) == 1 if warning else said == ""


def test_every_abbreviation_that_release_1_0_0_took_is_taken():
    released = {"help": [], "version": [], "config": ["/dev/null"], "db": ["/d"],
                "listen": ["127.0.0.1:1"], "pid": ["1"], "include": ["a"], "exclude": ["a"],
                "no-attach": [], "diagnostic-port": ["/port"], "sample-hz": ["7"],
                "check-config": [], "quiet": []}

    def output(name, value):
        options = ["--config=/dev/null", "--check-config", f"--{name}", *value]
        return run([INLINEWATCHD, *options]).stdout

    for name, value in released.items():
        for beginning in (name[:length] for length in range(1, len(name))):
            if sum(other.startswith(beginning) for other in released) == 1:
                assert output(beginning, value) == output(name, value), beginning


def test_shipped_file_states_the_defaults(lab):
    shipped = (ROOT / "systemd" / "inlinewatch.conf").read_text()
    env = {"STATE_DIRECTORY": "/var/lib/inlinewatch"}
    defaults = re.sub(r"(?m)^#(?=\w)", "", re.sub(r"# Example:\n(#\w.*\n)+", "", shipped))
    assert "\nmax_age" in defaults
    assert settings(lab, shipped, env=env) == settings(lab, defaults, env=env)


@pytest.mark.parametrize("options, message", [
    (["--bogus"], "unknown option --bogus"), (["--pid", "0"], "not a process id"),
    (["--db"], "--db needs a value"), (["--include", ""], "--include needs a value"),
    (["--sample-hz", "fast"], "--sample-hz"), (["--listen", "8185"], "--listen"),
    (["--max-size", "big"], "--max-size"), (["--keep-source", "maybe"], "--keep-source"),
    (["extra"], "unexpected argument")])
def test_wrong_usage(options, message):
    assert message in run([INLINEWATCHD, "--check-config", *options], status=2).stderr


def test_default_database_is_private_and_interrupt_is_clean(lab):
    env = {"STATE_DIRECTORY": None, "XDG_STATE_HOME": lab.folder / "new" / "state"}
    daemon = lab.adopt(Child([INLINEWATCHD, "--config", "/dev/null", "--no-attach", "--listen",
                              "127.0.0.1:0"], env))
    daemon.expect("listening on")
    folder = lab.folder / "new" / "state" / "inlinewatch"
    assert (folder / "inlinewatch.db").exists() and folder.stat().st_mode & 0o777 == 0o700
    assert daemon.stop(signal.SIGINT) == 0


def test_refuses_to_start_with_the_cause(lab):
    daemon = lab.daemon("--no-attach")
    foreign = lab.folder / "notes.db"
    foreign.write_text("not a database " * 100)
    for db, port, cause in ((lab.db, 0, str(lab.db)), (foreign, 0, str(foreign)),
                            (lab.folder / "other.db", daemon.port, f":{daemon.port}")):
        result = run([INLINEWATCHD, "--config", "/dev/null", "--no-attach", "--db", db,
                      "--listen", f"127.0.0.1:{port}"], status=3)
        assert cause in result.stderr and "listening" not in result.stderr
    assert foreign.read_text() == "not a database " * 100


@needs_root
@pytest.mark.parametrize("variable", ["HOME", "STATE_DIRECTORY"])
def test_a_read_only_root_is_told_to_give_a_database(lab, variable):
    script = 'mount -t tmpfs -o ro none "$0" && exec "$@"'
    env = {"STATE_DIRECTORY": None, "XDG_STATE_HOME": None, variable: lab.temporary}
    result = run(["unshare", "--mount", "sh", "-c", script, lab.temporary, INLINEWATCHD,
                  "--config", "/dev/null", "--no-attach", "--listen", "127.0.0.1:0"], env, 3)
    assert re.search(f"{lab.temporary}.*Read-only file system.*--db", result.stderr)


def test_reload_drops_no_process_and_survives_a_bad_file(lab):
    daemon, config = configured_daemon(lab, "")
    child = start_watched(lab)
    assert_records(daemon, child)
    (lab.folder / "token").write_text("\ufeffsesame-sesame-sesame\r\n")
    bearer = {"Authorization": "Bearer sesame-sesame-sesame"}

    reload(daemon, config, "[http]\ntoken_file = token\ntrust_loopback = no\n")
    wait_for(lambda: daemon.request("/v1/status").status == 401, "the token to be needed")
    reload(daemon, config, "[http]\n\nbogus = 1\n", "inlinewatch.conf:3: unknown key")
    assert daemon.request("/v1/status").status == 401
    assert daemon.request("/v1/status", bearer).status == 200

    reload(daemon, config, "")
    wait_for(lambda: daemon.request("/v1/status").status == 200, "loopback to be trusted")
    assert_records(daemon, child, "Second")
    assert "detached" not in daemon.output


def test_reload_says_what_needs_a_restart(lab):
    config = lab.folder / "x.conf"
    config.write_text("[store]\ndb = state/a.db\n[http]\nlisten = 127.0.0.1:0\n")
    daemon = lab.adopt(Child([INLINEWATCHD, "--config", config, "--no-attach"]))
    port = int(daemon.expect(r"listening on \S+:(\d+) ")[1])
    reload(daemon, config, "[store]\ndb = state/b.db\n[http]\nlisten = 127.0.0.2:0\n")
    assert "db needs a restart" in daemon.output and "listen needs a restart" in daemon.output
    assert not (lab.db.parent / "b.db").exists()
    socket.create_connection(("127.0.0.1", port)).close()
