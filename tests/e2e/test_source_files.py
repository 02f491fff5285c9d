"""A whole file by its path or checksum, and source that comes from a local checkout."""
import hashlib
import json

import pytest

from harness import dotnet
from harness.daemon import inlinewatch
from harness.paths import PROGRAMS

BOM = b"\xef\xbb\xbf"
DETAILS = ("caller", "file", "file_id", "file_checksum", "reason", "origin", "trust", "edit_file",
           "edit_line", "edit_column")
PRICING = """using System.Runtime.CompilerServices;

static class Pricing
{
    static int Twice(int x) => x * 2;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Apart(int x) => x + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Quote(int x)
    {
        return "合計🙂".Length + Twice(x) + Apart(Twice(x));
    }

    static int Unused(int x) => Twice(x);

    public static int Vb(int x) => x;
}
"""
QUOTE_LINE = PRICING.splitlines()[12]
NEWER_PRICING = "// A line more.\n" + PRICING
MAIN = "static class Program { static int Main() => Pricing.Quote(1) > 0 ? 0 : 1; }\n"
OTHER_MAIN = "static class Program { static void Main() => System.Console.WriteLine(); }\n"


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def utf16_column(characters):
    return len(QUOTE_LINE[:QUOTE_LINE.index(characters)].encode("utf-16-le")) // 2 + 1


def record(lab, db, program, service, label):
    inlinewatch("import", lab.trace(program, env=dotnet.UNTIERED), "--db", db,
                "--service", service, "--label", label)


def shop(pricing=PRICING, **options):
    return dotnet.build("Shop", {"Pricing.cs": pricing, "Program.cs": MAIN}, **options)


@pytest.fixture(scope="module")
def daemon(module_lab):
    """Two builds of shop from different folders, and another service with a Program.cs."""
    lab = module_lab
    record(lab, lab.db, shop(options=["-embed"], mapped="C:\\agent\\shop"), "shop", "old")
    record(lab, lab.db, shop(NEWER_PRICING, options=["-embed"], mapped="/_/shop"), "shop", "new")
    record(lab, lab.db, dotnet.build("Mailer", {"Program.cs": OTHER_MAIN}, options=["-embed"],
                                     mapped="/_/mailer"), "mailer", "only")
    return lab.daemon("--no-attach")


def test_a_file_has_its_calls_and_each_method_its_counts(daemon):
    file = daemon.get("/v1/file", path_="Pricing.cs", build="old")
    assert file["lines"] == PRICING.splitlines()
    assert (file["assembly"], file["checksum"]) == ("Shop", sha256(PRICING))
    assert [(call["line"], call["column"], call["verdict"]) for call in file["calls"]
            if call["callee"] == "Pricing.Apart(int)"] == [(13, utf16_column("Apart"), "refused")]
    methods = {method["name"]: method for method in file["methods"]}
    quote = methods["Pricing.Quote(int)"]
    assert (quote["declaration_line"], quote["attributes"]) == (10, ["NoInlining"])
    assert (quote["inlined_calls"], quote["refused_calls"], quote["no_data"]) == (2, 1, None)
    assert methods["Pricing.Unused(int)"]["no_data"]
    assert not methods["Pricing.Twice(int)"]["no_data"]


def test_a_brief_reply_only_leaves_things_out(daemon):
    def brief(value, details=()):
        if isinstance(value, list):
            return [brief(item, details) for item in value]
        if not isinstance(value, dict):
            return value
        return {name: brief(member, DETAILS if name == "calls" else ())
                for name, member in value.items()
                if name not in details and member is not False and member not in (None, [])}
    whole = daemon.get("/v1/file", path_="Pricing.cs")
    assert daemon.get("/v1/file", path_="Pricing.cs", brief="true") == brief(whole)
    text = daemon.request("/v1/file", path_="Pricing.cs", brief="true", format="text").text
    assert "^^^^^ refused" in text


@pytest.mark.parametrize("parameters, label, match", [
    ({"path_": "Pricing.cs"}, "new", "path"),
    ({"path_": "pricing.CS"}, "new", "path"),
    ({"path_": ".\\shop\\Pricing.cs"}, "new", "path"),
    ({"path_": "/_/shop/Pricing.cs"}, "new", "path"),
    ({"path_": "agent/shop/Pricing.cs"}, "old", "path"),
    ({"path_": "/home/me/work/shop/Pricing.cs"}, "new", "name"),
    ({"path_": "/home/me/Pricing.cs", "checksum": sha256(PRICING)}, "old", "checksum"),
    ({"checksum": f"{'0' * 40},{sha256(PRICING).upper()}"}, "old", "checksum"),
    ({"path_": "/home/me/work/mailer/Program.cs"}, "only", "name"),
    ({"path_": "/home/me/Program.cs", "checksum": sha256(OTHER_MAIN)}, "only", "checksum"),
    ({"path_": "Program.cs", "service": "shop"}, "new", "path"),
])
def test_a_file_is_found(daemon, parameters, label, match):
    file = daemon.get("/v1/file", **parameters)
    assert (file["label"], file["match"]) == (label, match)


def test_every_build_with_the_file_is_listed(daemon):
    file = daemon.get("/v1/file", path_="/home/me/Pricing.cs", checksum=sha256(PRICING))
    assert [(each["label"], each["matches"]) for each in file["versions"]] == [
        ("old", True), ("new", False)]
    newer = daemon.get(f"/v1/files/{file['versions'][1]['id']}")
    assert newer["lines"] == NEWER_PRICING.splitlines()


def test_a_running_build_comes_before_a_later_one_that_matches(lab):
    daemon = lab.daemon()
    waiting = MAIN.replace("Pricing.Quote(1)", "System.Console.Read() + Pricing.Quote(1)")
    running, ended = (dotnet.build("Shop", {"Pricing.cs": text, "Program.cs": waiting})
                      for text in (PRICING, NEWER_PRICING))
    daemon.wait_for_process(lab.start(running, env={"INLINEWATCH_BUILD": "running"}).pid)
    child = lab.start(ended, env={"INLINEWATCH_BUILD": "ended"})
    daemon.wait_for_process(child.pid)
    child.finish()
    daemon.wait_for_process(child.pid, "exited")
    daemon.wait_for_items("/v1/files", build="running")
    file = daemon.get("/v1/file", path_="/home/me/Pricing.cs", checksum=sha256(NEWER_PRICING))
    assert [(each["label"], each["running"], each["matches"]) for each in file["versions"]] == [
        ("running", True, False), ("ended", False, True)]
    assert (file["label"], file["running"], file["match"]) == ("running", True, "name")


@pytest.mark.parametrize("parameters, status, words", [
    ({}, 400, "path: give it, or checksum"),
    ({"path_": "shop/"}, 400, "path: expected"),
    ({"checksum": "abc"}, 400, "checksum: expected"),
    ({"checksum": f"{'0' * 40},"}, 400, "checksum: expected"),
    ({"checksum": "0" * 64}, 404, "has that checksum"),
    ({"path_": "icing.cs"}, 404, "the nearest are"),
    ({"path_": "%.cs"}, 404, "no source file matches"),
    ({"path_": "mailer/Pricing.cs"}, 404, "/_/shop/Pricing.cs"),
    ({"path_": "Pricing.cs", "service": "mailer"}, 404, "in that service or build"),
    ({"path_": "/home/me/Program.cs"}, 400, "matches 2 files"),
])
def test_what_names_no_single_file_is_refused(daemon, parameters, status, words):
    reply = daemon.request("/v1/file", **parameters)
    assert reply.status == status and words in reply.json()["error"]["message"], reply.text


def test_the_command_shows_a_whole_file(daemon):
    text = daemon.cli("source", "Pricing.cs").stdout
    assert text.startswith("/_/shop/Pricing.cs\nshop, build ")
    assert "     1 | // A line more." in text and "    20 | }" in text
    assert "^^^^^ refused" in text and "No verdicts in Pricing.Unused(int)." in text


def test_the_command_lists_the_files_that_a_name_could_mean(daemon):
    lines = daemon.cli("source", "Program.cs", status=3).stderr.splitlines()
    assert "Program.cs matches 2 files" in lines[0]
    assert [line.strip() for line in lines[1:]] == ["/_/mailer/Program.cs", "/_/shop/Program.cs"]
    assert "/_/shop/Pricing.cs" in daemon.cli("source", "Prcing.cs", status=3).stderr


def test_a_path_in_a_checkout_means_that_file(daemon, lab):
    (lab.folder / "Program.cs").write_bytes(BOM + OTHER_MAIN.replace("\n", "\r\n").encode())
    text = daemon.cli("source", "./Program.cs", cwd=lab.folder).stdout
    assert text.startswith("/_/mailer/Program.cs\n") and "may not be" not in text
    (lab.folder / "Pricing.cs").write_text("class Unrelated { }\n")
    assert "may not be the one" in daemon.cli("source", "./Pricing.cs", cwd=lab.folder).stdout


def test_a_method_that_is_named_like_a_file_is_still_a_method(daemon):
    assert daemon.cli("source", "Pricing.vb").stdout.startswith("Pricing.Vb(int)\n")


@pytest.fixture(scope="module")
def image(module_lab):
    """A database from a program whose source is nowhere to be found, as in a container image."""
    db = module_lab.folder / "image.db"
    record(module_lab, db, shop(mapped="/nowhere/src"), "shop", "image")
    return db


def checkout(lab, content, name="Pricing.cs"):
    """Returns a folder inside it. The file lies deeper than its recorded path tells."""
    for folder in (".git", "docs", "services/Shop"):
        (lab.folder / "checkout" / folder).mkdir(parents=True)
    (lab.folder / "checkout/services/Shop" / name).write_bytes(content)
    (lab.folder / "checkout/Pricing.cs").write_text("class Namesake { }\n")
    return lab.folder / "checkout/docs"


@pytest.mark.parametrize("content", [
    PRICING.encode(), PRICING.replace("\n", "\r\n").encode(), BOM + PRICING.encode(),
    PRICING.encode("utf-16")], ids=["same", "crlf", "bom", "utf16"])
def test_missing_source_comes_from_the_checkout(image, lab, content):
    folder = checkout(lab, content)
    for name in ("Pricing.cs", "Pricing.Quote"):
        result = inlinewatch("source", name, "--db", image, cwd=folder)
        assert f"    13 | {QUOTE_LINE}\n" in result.stdout and result.stderr == ""
        assert "services/Shop/Pricing.cs, whose checksum matches" in result.stdout
        assert "^^^^^ refused" in result.stdout
    for name in ("Pricing.Quote", "Pricing.Apart"):
        why = inlinewatch("why", name, "--db", image, "--repository", folder.parent).stdout
        assert f"  13:{utf16_column('Apart')} " in why


def test_the_kernels_files_are_never_read_as_source(image, lab):
    """In the daemon's container, the search starts at / and so would meet the node's /proc."""
    folder = checkout(lab, b"", name="Other.cs")
    (folder.parent / "Pricing.cs").unlink()
    (folder.parent / "Pricing.cs").symlink_to("/proc/self/status")
    result = inlinewatch("source", "Pricing.cs", "--db", image, cwd=folder)
    assert "No source:" in result.stdout and "because it differs" not in result.stderr


def test_a_file_that_differs_is_never_shown(image, lab):
    folder = checkout(lab, PRICING.replace("x * 2", "x * 3").encode())
    for name in ("Pricing.cs", "Pricing.Quote", "../services/Shop/Pricing.cs"):
        result = inlinewatch("source", name, "--db", image, cwd=folder)
        assert "No source:" in result.stdout and " | " not in result.stdout
        assert "Pricing.cs is not shown, because it differs" in result.stderr
        assert "EmbedAllSources" in result.stderr
    assert "  13:" not in inlinewatch("why", "Pricing.Quote", "--db", image, cwd=folder).stdout


def test_a_build_from_windows_with_sha1_matches_a_checkout_here(lab):
    program = shop(BOM + PRICING.replace("\n", "\r\n").encode(), mapped="D:\\a\\Shop",
                   options=["-checksumalgorithm:SHA1"])
    record(lab, lab.db, program, "shop", "windows")
    daemon = lab.daemon("--no-attach")
    folder = checkout(lab, PRICING.encode(), name="pricing.cs")
    assert "^^^^^ refused" in daemon.cli("source", "Pricing.Quote", cwd=folder).stdout


@pytest.mark.parametrize("name", ["Marked", pytest.param("Constructs", marks=pytest.mark.slow)])
def test_local_source_gets_the_marks_that_stored_source_gets(lab, name):
    def shown(db, what):
        reply = json.loads(inlinewatch("source", what, "--db", db, "--format", "json",
                                       "--repository", PROGRAMS / name).stdout)
        members = ("caller", "il_offset", "line", "column", "end_line", "end_column", "mark")
        return (reply["first_line"], reply["lines"],
                [[call[member] for member in members] for call in reply["calls"]],
                [(each["name"], each["declaration_line"]) for each in reply.get("methods", [])])

    stored, missing = lab.folder / "stored.db", lab.folder / "missing.db"
    record(lab, stored, dotnet.build(name), name, "stored")
    record(lab, missing, dotnet.build(name, mapped="/nowhere"), name, "missing")
    for file in (PROGRAMS / name).glob("*.cs"):
        expected = shown(stored, file.name)
        assert expected[1] and shown(missing, file.name) == expected
    for method, _ in expected[3][:15]:
        assert shown(missing, method) == shown(stored, method), method
