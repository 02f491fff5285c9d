"""The language server, as an editor uses it, on a real database and a real daemon."""
import json
import random
import re
import shutil
import socket

import pytest

from harness import deploys, dotnet
from harness.daemon import inlinewatch
from harness.lsp import EVERYTHING, Editor, applied, framed
from harness.paths import PROGRAMS
from harness.waiting import wait_for
from harness.watching import configured_daemon, stopped, worker_of

TILL = (PROGRAMS / "Edited" / "Till.cs").read_text()
PRICES = (PROGRAMS / "Edited" / "Prices.cs").read_text()
NO_INLINING = "refused: Inlinee is marked as no inline"
HANDLER = "refused: has exception handling"
IN_TOTAL = [("Twice", "inlined"), ("Round", HANDLER), ("Kept", NO_INLINING), ("Caught", HANDLER),
            ("Branchy", "refused: unprofitable inline")]
IN_LATE = [("Twice", "inlined"), ("Twice", "inlined"), ("Count", NO_INLINING)]


def build(version, **options):
    options.setdefault("options", ["-embed"])
    return dotnet.build("Edited", defines=[f"V{version}"], mapped="/_/src/Edited", **options)


def record(db, program, label, lines="Total\nLate\n"):
    inlinewatch("run", "--db", db, "--service", "till", "--label", label, "--",
                *program.command(), env=dotnet.UNTIERED, input=lines)


def outside_main(document):
    """Main calls the framework, whose verdicts are not ours to expect."""
    main = document.at("static void Main")["line"]
    return [label for label, hint in zip(document.labels(), document.hints())
            if hint["position"]["line"] < main]


@pytest.fixture(scope="module")
def db(module_lab):
    for version in (1, 2):
        record(module_lab.db, build(version), f"v{version}")
    return module_lab.db


@pytest.fixture
def checkout(lab):
    """Not where the program was built, and with a name that a URI has to escape."""
    return shutil.copytree(PROGRAMS / "Edited", lab.folder / "my 価格 #1" / "app")


@pytest.fixture
def editor(lab, db):
    return lab.adopt(Editor("--db", db)).initialize()


@pytest.fixture
def till(editor, checkout):
    document = editor.open(checkout / "Till.cs")
    wait_for(document.hints, "hints")
    return document


def test_claims_only_what_it_needs_and_ends_cleanly(editor):
    assert set(editor.capabilities) == {
        "positionEncoding", "textDocumentSync", "inlayHintProvider", "hoverProvider",
        "codeLensProvider", "codeActionProvider", "executeCommandProvider"}
    assert editor.request("shutdown") is None
    assert editor.refusal("textDocument/hover")["code"] == -32600
    editor.notify("exit")
    assert editor.process.wait(60) == 0


def test_hints_and_quiet_settings(editor, till):
    assert outside_main(till) == IN_TOTAL + IN_LATE
    line = till.at("sum += Caught")["line"]
    some = till.request("textDocument/inlayHint", range={
        "start": {"line": line, "character": 0}, "end": {"line": line + 1, "character": 0}})
    assert [hint["label"] for hint in some] == [HANDLER]

    editor.configure(refusalsOnly=True)
    assert outside_main(till) == [hint for hint in IN_TOTAL + IN_LATE if hint[1] != "inlined"]
    editor.configure(refusalsOnly=None, hotOnly=True, hotPercent=100)
    assert till.hints() == []
    editor.configure(hotOnly=False, hints="no")
    assert outside_main(till) == IN_TOTAL + IN_LATE
    assert "hints, which must be true or false" in editor.heard("window/showMessage")[0]["message"]
    editor.configure(hints=False)
    assert till.hints() == [] and till.request("inlinewatch/marks")["marks"]


@pytest.mark.parametrize("offered, agreed", [
    (["utf-8", "utf-16"], "utf-16"), (["utf-8"], "utf-8"), (["utf-32"], "utf-32")])
def test_columns_after_emoji_and_cjk(lab, db, checkout, offered, agreed):
    editor = lab.adopt(Editor("--db", db)).initialize({"general": {"positionEncodings": offered}})
    # The compiler ends a line at U+2028, and the protocol does not.
    text = "\ufeff// a\u2028// b\n" + TILL.replace("\n", "\r\n")
    till = editor.open(checkout / "Till.cs", text)
    assert editor.encoding == agreed
    assert wait_for(lambda: outside_main(till)) == IN_TOTAL + IN_LATE
    assert till.within(till.hover("Kept")["range"]) == "Kept"
    till.replace("Prices.Kept", "0")
    till.replace("0(i)", "Prices.Kept(i)")
    assert outside_main(till) == IN_TOTAL + IN_LATE


def test_hover(till, db):
    text = wait_for(lambda: re.search("(?s).*It has been.*",
                                      till.hover("Round(i)")["contents"]["value"]))[0]
    assert text.startswith("`Edited.Till.Round(int)`: refused, has exception handling")
    assert "NoInlining method" in text and re.search(r"has \d+ bytes of IL", text)
    assert re.search(r"refused since build \w{12} \(v2\).* was inlined in build \w{12} \(v1\)",
                     text)
    assert re.search(r"in till, build \w{12} \(v2\) on \.NET", text)
    assert till.hover("count; i++") is None


def test_findings_and_regressions_are_diagnostics(editor, till):
    def summary(diagnostics):
        return {(till.within(item["range"]), item["code"], item["severity"])
                for item in diagnostics}
    expected = {("Round", "regression", 2), ("Round", "IW004", 3), ("Caught", "IW001", 3)}
    found = till.wait_for_diagnostics(lambda items: summary(items) >= expected)
    assert any("since build v1" in item["message"] and "gained a catch" in item["message"]
               for item in found)
    till.replace("Round(i)", "Round(i + 1)")
    assert {name for name, _, _ in summary(till.wait_for_diagnostics())} & {"Round", "Caught"} == {
        "Caught"}
    editor.notify("textDocument/didClose", textDocument={"uri": till.uri})
    assert till.hints() is None
    assert editor.heard("textDocument/publishDiagnostics")[-1]["diagnostics"] == []


def lens_titles(document):
    lines = document.text.splitlines()
    return {lines[lens["range"]["start"]["line"]].strip(): lens["command"]["title"]
            for lens in document.lenses()}


def test_lenses(till):
    titles = lens_titles(till)
    assert titles["public static int Total(int count)"] == "1 inlined, 4 refused"
    assert titles["static int Twice(int x) => x + x;"] == "no calls"
    assert re.fullmatch(r"Inlining in till, build \w{12} \(v2\)", titles[TILL.splitlines()[0]])
    till.replace("Caught(i)", "Caught(1)")
    till.replace("Total(int count)", "Total(int count, int more)")
    assert lens_titles(till)["public static int Total(int count, int more)"] == (
        "1 inlined, 3 refused, 1 edited")


def edited_by(document, words, title, text):
    action = wait_for(lambda: document.actions(words).get(title), title)
    (uri, edits), = action["edit"]["changes"].items()
    return uri, applied(text, edits)


def test_actions_edit_the_right_declaration(editor, till, checkout):
    forced = "[MethodImpl(MethodImplOptions.AggressiveInlining)]"
    add = ("Branchy(sum)", "Add AggressiveInlining to Prices.Branchy")
    declaration = "public static int Branchy"
    assert edited_by(till, *add, PRICES) == (
        (checkout / "Prices.cs").as_uri(),
        PRICES.replace(declaration, f"{forced}\n    {declaration}"))
    assert edited_by(till, "Count;", "Replace NoInlining with AggressiveInlining on "
                     "Prices.get_Count", PRICES)[1] == PRICES.replace("NoIn", "AggressiveIn", 1)
    assert edited_by(till, "Caught(i)", "Remove AggressiveInlining from Till.Caught, which is "
                     "refused here all the same", TILL) == (
        till.uri, TILL.replace(f"    {forced}\n", ""))

    prices = editor.open(checkout / "Prices.cs", "\r\n" * 3 + PRICES.replace("\n", "\r\n"))
    assert edited_by(till, *add, prices.text)[1] == prices.text.replace(
        declaration, f"{forced}\r\n    {declaration}")
    prices.replace("int Branchy", "int Renamed")
    assert add[1] not in till.actions(add[0])


def test_an_added_attribute_compiles_where_the_name_system_is_hidden(editor, till, checkout):
    using = "using System.Runtime.CompilerServices;"
    prices = editor.open(checkout / "Prices.cs", PRICES.replace(using, f"global {using}"))
    _, edited = edited_by(till, "Branchy(sum)", "Add AggressiveInlining to Prices.Branchy",
                          prices.text)
    assert "AggressiveInlining" in edited
    dotnet.build("Hidden", {"Prices.cs": edited, "Clock.cs": "namespace Edited.System { }"},
                 library=True)


@pytest.mark.parametrize("before, after", [
    ("[MethodImpl(O.AggressiveInlining | O.PreserveSig)]", "[MethodImpl(O.PreserveSig)]"),
    ("[MethodImpl(O.PreserveSig | O.AggressiveInlining)]", "[MethodImpl(O.PreserveSig)]"),
    ("[Pure, A.B.MethodImpl(O.AggressiveInlining)]", "[Pure]"),
    ("[MethodImpl(O.AggressiveInlining), Pure]", "[Pure]"),
    ("[MethodImpl(O.AggressiveInlining)] // Hot", "// Hot"),
    ("[MethodImpl(256)]", None)])
def test_removal_keeps_the_rest_of_an_attribute(till, before, after):
    title = "Remove AggressiveInlining from Till.Caught, which is refused here all the same"
    wait_for(lambda: title in till.actions("Caught(i)"))
    till.replace("[MethodImpl(MethodImplOptions.AggressiveInlining)]", before)
    if after:
        assert edited_by(till, "Caught(i)", title, till.text)[1] == till.text.replace(before, after)
    else:
        assert title not in till.actions("Caught(i)")


def test_the_try_command(editor, till):
    editor.configure(tryCommand="dotnet Edited.dll")
    actions = till.actions("Kept", only=["quickfix"])
    assert not [title for title in actions if title.startswith("Analyze")]
    editor.run(actions["Copy the command that tries inlining Prices.Kept"]["command"])
    assert editor.heard("window/showMessage")[-1]["message"] == (
        "inlinewatch try --inline 'Edited.Prices.Kept(int)' -- dotnet Edited.dll")


def without(*names):
    return [hint for hint in IN_TOTAL if hint[0] not in names] + IN_LATE


LATE_BODY = "        x = Twice(x);\n"
EDITS = {
    "lines above": ("namespace", "// one\n// two\nnamespace", without()),
    "an argument": ("Caught(i)", "Caught(i + 1)", without("Caught")),
    "a neighbour on the line": ("Round(i)", "Twice(i)", without("Round", "Kept")),
    "indentation": ("    sum += Caught", "\tsum += Caught", without()),
    "a block comment": ("sum += Caught(i);\n", "/*\nsum += Caught(i);\n*/\n", without("Caught")),
    "a raw string": ("sum += Caught(i);\n", '_ = """\nsum += Caught(i);\n""";\n',
                     without("Caught")),
    "a copy of a line": ("sum += Caught(i);\n", "sum += Caught(i);\n" * 2, without("Caught")),
    "one of two like lines": (LATE_BODY, "", IN_TOTAL + IN_LATE[2:]),
    "a line between like lines": (LATE_BODY, LATE_BODY + "x++;\n", without()),
    "a renamed method": ("int Total(", "int Sum(", IN_LATE),
    "a new method with the same line": (
        "    static int Twice", "int New(int i) {\nsum += Caught(i);\n}\n    static int Twice",
        without()),
    "an open brace": ("int sum = Twice(count);", "if (count > 0) {", without("Twice")),
}


@pytest.mark.parametrize("name", EDITS)
def test_marks_follow_edits(till, name):
    old, new, expected = EDITS[name]
    till.replace(old, new)
    assert outside_main(till) == expected
    till.splice(0, len(till.text), TILL)
    assert outside_main(till) == IN_TOTAL + IN_LATE


def test_random_edits_never_move_a_mark_to_another_call(till):
    def marks():
        return {(till.text.splitlines()[hint["position"]["line"]], *label)
                for hint, label in zip(till.hints(), till.labels())}
    recorded, chance, kept = marks(), random.Random(20), 0
    for round_ in range(200):
        if round_ % 5 == 0:
            till.splice(0, len(till.text), TILL)
        start = chance.randrange(len(till.text))
        new = chance.choice(["", "\n", "x", "😀", "{", "//", "Twice(x);\n"])
        till.splice(start, min(start + chance.choice([0, 1, 40]), len(till.text)), new)
        found = marks()
        assert {(line.strip(), *rest) for line, *rest in found} <= {
            (line.strip(), *rest) for line, *rest in recorded}
        kept += len(found)
    assert kept > 200 * len(recorded) / 3


def test_a_namesake_gets_no_marks(editor, checkout, lab):
    other = "".join(f"int other{i};\n" for i in range(30)) + "int sum = Twice(count);\n{"
    stranger = editor.open(checkout / "Till.cs", other)
    wait_for(lambda: "is another file" in stranger.status())
    assert stranger.hints() == []

    repository = lab.folder / "repository"
    (repository / ".git").mkdir(parents=True)
    for folder in ("Edited", "Copied"):
        shutil.copytree(checkout, repository / "src" / folder)
    right, wrong = (editor.open(repository / "src" / folder / "Till.cs", f"// edited\n{TILL}")
                    for folder in ("Edited", "Copied"))
    assert wait_for(lambda: outside_main(right)) == IN_TOTAL + IN_LATE
    wait_for(lambda: "is another file" in wrong.status())
    unknown = editor.open(checkout / "Unknown.cs", "class C { }")
    wait_for(lambda: "no source file matches" in unknown.status())
    assert unknown.hints() == unknown.lenses() == []


@pytest.mark.parametrize("folder, project, properties, is_own", [
    ("Billing", "Billing", "", False), ("Billing", "Edited", "", True),
    ("Edited", "Billing", "", True),
    ("Billing", "Billing", "<AssemblyName>Edited</AssemblyName>", True)])
def test_a_like_file_of_another_project_gets_no_marks(editor, lab, folder, project, properties,
                                                      is_own):
    (lab.folder / folder).mkdir()
    (lab.folder / folder / f"{project}.csproj").write_text(
        f"<Project><PropertyGroup>{properties}</PropertyGroup></Project>")
    till = editor.open(lab.folder / folder / "Till.cs", f"// edited\n{TILL}")
    wait_for(lambda: ("Inlining in" if is_own else "is another file") in till.status())
    assert outside_main(till) == (IN_TOTAL + IN_LATE if is_own else [])


def test_guarded_and_inferred_calls(lab):
    inlinewatch("import", lab.trace(dotnet.build("Doubts")), "--db", lab.db)
    editor = lab.adopt(Editor("--db", lab.db)).initialize()
    program = editor.open(PROGRAMS / "Doubts" / "Program.cs")
    first = program.at(" Alike(")["line"]
    guarded, refused = sorted(hint["label"] for hint in wait_for(program.hints)
                              if hint["position"]["line"] in (first + 2, first + 3))
    assert guarded == "guarded: Book.Price (inferred)"
    assert re.fullmatch(r"refused: .+ \(inferred\)", refused)


TWO_TARGETS = """using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;
class Animal { public virtual int Legs() => 2; }
sealed class Dog : Animal { public override int Legs() => 4; }
static class Program
{
    static int Via(Animal animal) => animal.Legs();
    [MethodImpl(NoInlining)] static int Known(Dog dog) => Via(dog) + 1;
    [MethodImpl(NoInlining)] static int Unknown(Animal any) => Via(any) + 3;
    static void Main() => System.Console.Write(Known(new()) + Unknown(new()));
}
"""


def test_a_mixed_call(lab):
    program = dotnet.build("TwoTargets", {"Zoo.cs": TWO_TARGETS})
    inlinewatch("import", lab.trace(program, env=dotnet.UNTIERED), "--db", lab.db)
    editor = lab.adopt(Editor("--db", lab.db)).initialize(refusalsOnly=True)
    zoo = editor.open(lab.folder / "Zoo.cs", TWO_TARGETS)
    assert wait_for(zoo.labels)[0] == ("Legs", "mixed: target not direct")


def test_a_daemon_and_a_database_exclude_each_other(db):
    result = inlinewatch("lsp", "--url", "127.0.0.1:1", "--db", db, status=2)
    assert "not both" in result.stderr


def test_a_build_without_its_source_and_a_database_that_comes_later(lab, checkout):
    editor = lab.adopt(Editor("--db", lab.db)).initialize()
    till = editor.open(checkout / "Till.cs")
    wait_for(lambda: editor.heard("window/showMessage"))
    record(lab.db, build(2, options=[]), "v2")
    assert wait_for(lambda: outside_main(till)) == IN_TOTAL + IN_LATE
    till.replace("Caught(i)", "Caught(2)")
    till.save()
    wait_for(lambda: outside_main(till) == without("Caught"))


@pytest.mark.slow
def test_hot_calls_only(lab, checkout):
    record(lab.db, build(2), "v2", "Spin\nLate\n")
    if not json.loads(inlinewatch("builds", "--db", lab.db, "--format",
                                  "json").stdout)["items"][0]["cpu_samples"]:
        pytest.skip("the kernel lets nobody sample")
    editor = lab.adopt(Editor("--db", lab.db)).initialize(hotOnly=True)
    till = editor.open(checkout / "Till.cs")
    hot = {word for word, _ in wait_for(lambda: outside_main(till))}
    assert hot <= {"Round", "Kept", "Caught"}
    assert re.search(r"takes (up to )?[1-9][\d.]*% of the CPU",
                     till.hover(f"{hot.pop()}(i)")["contents"]["value"])


@pytest.mark.slow
@pytest.mark.parametrize("folder, name", [
    ("Marks", "Samples.cs"), ("Marks", "Traps.cs"), ("Constructs", "Constructs.cs"),
    ("BasicParts", "Parts.vb")])
def test_no_verdict_is_lost_in_any_construct(lab, folder, name):
    program = dotnet.build_basic(folder) if name.endswith(".vb") else dotnet.build(
        folder, library=folder == "Marks")
    inlinewatch("analyze", "--quiet", "--db", lab.db, program.dll)
    calls = json.loads(inlinewatch("source", name, "--db", lab.db, "--format",
                                   "json").stdout)["calls"]
    expected = sorted((call["end_line"] + 1, call["end_column"] - 1) for call in calls
                      if call["line"] and call["verdict"] in ("inlined", "refused", "mixed"))
    document = lab.adopt(Editor("--db", lab.db)).initialize().open(PROGRAMS / folder / name)
    wait_for(document.hints)
    document.splice(0, 0, "\n\n")
    hints = document.hints()
    assert sorted((hint["position"]["line"], hint["position"]["character"])
                  for hint in hints) == expected
    assert all(hint["label"].endswith("(predicted)") for hint in hints)


def test_choosing_a_build(editor, till):
    editor.run(till.lenses()[0]["command"])
    question, = [message for message in editor.received
                 if message.get("method") == "window/showMessageRequest"]
    old, = [action for action in question["params"]["actions"] if "(v1)" in action["title"]]
    editor.send({"id": question["id"], "result": old})
    wait_for(lambda: ("Round", "inlined") in till.labels())
    editor.execute("choose", {"uri": till.uri, "choice": "/automatic"})
    wait_for(lambda: ("Round", HANDLER) in till.labels())
    editor.configure(build="v1")
    wait_for(lambda: ("Round", "inlined") in till.labels())
    editor.configure(build="v9")
    wait_for(lambda: "v9" in till.status())
    assert till.hints() == []


def test_malformed_messages_get_errors(lab, db, checkout):
    editor = lab.adopt(Editor("--db", db))
    assert editor.refusal("textDocument/hover")["code"] == -32002
    till = editor.initialize().open(checkout / "Till.cs")
    wait_for(till.hints)
    for data, code in [
            (framed(b"{"), -32700), (framed(b""), -32700), (framed(b"[" * 100000), -32700),
            (framed(b"\xff\x00"), -32700), (framed([]), -32600), (framed({"method": 1}), -32600),
            (framed({"id": [], "method": "shutdown"}), -32600),
            (b"Content-Length: -1\r\n\r\n{}", -32700), (b"Other: 1\r\n\r\n", -32700),
            (b"x" * 10000, -32700), (b"Content-Length: 99999999999\r\n\r\n{}", -32600)]:
        editor.write(data)
        assert editor.answer_to(None)["error"]["code"] == code, data[:40]
        assert till.hints()
    here = {"uri": till.uri}
    assert editor.refusal("textDocument/completion")["code"] == -32601
    assert editor.refusal("initialize")["code"] == -32600
    assert editor.refusal("textDocument/inlayHint", range=EVERYTHING)["code"] == -32602
    assert editor.refusal("textDocument/hover", textDocument=here,
                          position={"line": -1, "character": 0})["code"] == -32602
    assert editor.refusal("workspace/executeCommand", command="inlinewatch.server.openPage",
                          arguments=["file:///etc/passwd"])["code"] == -32602

    start = {"line": 0, "character": 3}
    editor.notify("textDocument/didChange", textDocument=here, contentChanges=[
        {"range": {"start": start, "end": start}, "text": "\0\ud83d\n//"}])
    till.text = TILL[:3] + "??\n//" + TILL[3:]
    assert outside_main(till) == IN_TOTAL + IN_LATE
    editor.notify("textDocument/didChange", textDocument=here, contentChanges=[{"range": 1}])
    assert till.hints() == []
    editor.notify("textDocument/didChange", textDocument=here, contentChanges=[{"text": TILL}])
    assert till.hints()
    editor.process.stdin.close()
    assert editor.process.wait(60) == 1


def start(lab, daemon, version, env=None):
    return deploys.start_attached(lab, daemon, build(version), {
        **dotnet.UNTIERED, "INLINEWATCH_BUILD": f"v{version}", **(env or {})})


def test_follows_a_daemon_through_new_verdicts_and_a_restart(lab, checkout):
    daemon = lab.daemon()
    editor = lab.adopt(Editor("--url", daemon.url)).initialize()
    till = editor.open(checkout / "Till.cs")
    program = start(lab, daemon, 2)
    program.send("Total")
    wait_for(lambda: outside_main(till) == IN_TOTAL)
    assert till.status().endswith("(v2), running")
    refreshes = len(editor.heard("workspace/inlayHint/refresh"))
    program.send("Late")
    wait_for(lambda: len(editor.heard("workspace/inlayHint/refresh")) > refreshes)
    wait_for(lambda: outside_main(till) == IN_TOTAL + IN_LATE)

    editor.run(next(lens["command"] for lens in till.lenses()
                    if lens["range"]["start"] == till.at("public static int Total")))
    url = editor.heard("window/showDocument")[0]["uri"]
    method, build_id = re.fullmatch(rf"{daemon.url}/#/method/(\d+)\?build=(\w+)", url).groups()
    assert daemon.get(f"/v1/methods/{method}", build=build_id)["name"] == "Edited.Till.Total(int)"

    daemon.stop()
    wait_for(lambda: "as last heard" in till.status())
    till.save()
    assert outside_main(till) == IN_TOTAL + IN_LATE
    lab.daemon(listen=f"127.0.0.1:{daemon.port}")
    wait_for(lambda: "as last heard" not in till.status())
    said, = editor.heard("window/showMessage")
    assert daemon.url in said["message"]
    assert editor.quit() == 0


@pytest.mark.slow
def test_prefers_the_running_service_and_outlasts_a_hung_daemon(lab, checkout):
    daemon = lab.daemon()
    running = start(lab, daemon, 1)
    running.send("Total")
    other = f"{lab.service}-other"
    deploys.record(lab, daemon, build(2), "v2", "Total", {"INLINEWATCH_SERVICE": other})
    editor = lab.adopt(Editor("--url", daemon.url)).initialize()
    till = editor.open(checkout / "Till.cs")
    wait_for(lambda: ("Round", "inlined") in till.labels())
    editor.execute("choose", {"uri": till.uri, "choice": other})
    wait_for(lambda: ("Round", HANDLER) in till.labels())

    with stopped(worker_of(daemon.pid)):
        prices = editor.open(checkout / "Prices.cs")
        asked = editor.begin("textDocument/codeLens", textDocument={"uri": prices.uri})
        editor.notify("$/cancelRequest", id=asked)
        assert editor.answer_to(asked).get("error", {"code": -32800})["code"] == -32800
        assert prices.lenses() == []
        assert ("Round", HANDLER) in till.labels()
        wait_for(lambda: "as last heard" in till.status())
    wait_for(prices.lenses)
    wait_for(lambda: "as last heard" not in till.status())
    said, = editor.heard("window/showMessage")
    assert "no answer for 10 seconds" in said["message"]


def test_a_token(lab, db, checkout):
    token = "0123456789abcdef" * 2
    (lab.folder / "token").write_text(token)
    (lab.folder / "token").chmod(0o600)
    shutil.copy(db, lab.db)
    daemon, _ = configured_daemon(
        lab, f"[http]\ntoken_file = {lab.folder}/token\ntrust_loopback = no\n", "--no-attach")
    refused, admitted = (
        lab.adopt(Editor("--url", daemon.url, env={"INLINEWATCH_TOKEN": given})).initialize()
        for given in ("wrong", token))
    till = admitted.open(checkout / "Till.cs")
    assert wait_for(lambda: outside_main(till)) == IN_TOTAL + IN_LATE
    assert "token" in wait_for(lambda: refused.heard("window/showMessage"))[0]["message"]


def progress(editor, kind):
    return [params for params in editor.heard("$/progress") if params["value"]["kind"] == kind]


def finish_analysis(editor, count):
    return wait_for(lambda: progress(editor, "end")[count - 1:], "the analysis", 600)[0]["value"]


def add_project(checkout):
    (checkout / "Edited.csproj").write_text(
        f'<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><NuGetAudit>false</NuGetAudit>'
        f"<TargetFramework>net{dotnet.CURRENT}.0</TargetFramework></PropertyGroup></Project>")


@pytest.mark.slow
def test_analyze_works_while_the_daemon_hangs(lab, checkout):
    add_project(checkout)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        editor = lab.adopt(Editor("--url", f"127.0.0.1:{silent.getsockname()[1]}",
                                  env={**dotnet.BUILD_TOOL, "TMPDIR": lab.temporary}))
        till = editor.initialize().open(checkout / "Till.cs")
        editor.execute("analyze", {"uri": till.uri})
        assert finish_analysis(editor, 1)["message"] == "Done"
        wait_for(lambda: ("Round", "inlined (predicted)") in till.labels())
        assert editor.quit() == 0


@pytest.mark.slow
def test_analyze_needs_no_daemon(lab, checkout):
    add_project(checkout)
    editor = lab.adopt(Editor("--db", lab.db, env={**dotnet.BUILD_TOOL, "TMPDIR": lab.temporary}))
    till = editor.initialize().open(checkout / "Till.cs")
    till.save()
    actions = till.actions("int sum", only=["source"])
    assert not editor.heard("window/workDoneProgress/create")

    editor.run(actions["Analyze the inlining in this project"]["command"])
    token = wait_for(lambda: progress(editor, "begin"))[0]["token"]
    assert editor.heard("window/workDoneProgress/create") == [{"token": token}]
    wait_for(lambda: progress(editor, "report"))
    editor.notify("window/workDoneProgress/cancel", token=token)
    assert finish_analysis(editor, 1)["message"] == "Cancelled"
    assert till.hints() == []

    editor.run(actions["Analyze the inlining in this method"]["command"])
    assert finish_analysis(editor, 2)["message"] == "Done"
    assert [word for word, _ in wait_for(till.labels)] == [word for word, _ in IN_TOTAL]
    assert ("Round", "inlined (predicted)") in till.labels()
    assert "Predicted by inlinewatch analyze" in till.hover("Kept")["contents"]["value"]
    editor.run(actions["Analyze the inlining in this type"]["command"])
    assert finish_analysis(editor, 3)["message"] == "Done"
    wait_for(lambda: ("Count", f"{NO_INLINING} (predicted)") in till.labels())

    editor.configure(analyzeOnSave=True)
    for count, (old, new) in enumerate([("Kept(i)", "Missing(i)"),
                                        ("Prices.Missing(i)", "Caught(-i)")], 4):
        till.replace(old, new)
        (checkout / "Till.cs").write_text(till.text)
        till.save()
        outcome = finish_analysis(editor, count)["message"]
        assert "error CS0117" in outcome if "Missing" in new else outcome == "Done"
    wait_for(lambda: [word for word, _ in till.labels()].count("Caught") == 2)
    assert editor.quit() == 0
    assert not list(lab.temporary.iterdir())
