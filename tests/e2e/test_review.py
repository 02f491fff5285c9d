"""What a reviewer gets: the formats of code hosts, an upgrade's summary, and the HTML report."""
import base64
import gzip
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest

from harness import deploys, dotnet, reviewed
from harness.browser import needs_browser
from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import ROOT, cached
from harness.reviewed import CALL_LINE, CALLEE_LINE, FILE, HOSTILE, SECRET, analyze

FORMATS = ("sarif", "markdown", "github", "gitlab")
# Microsoft's own build of Sarif.Multitool, which carries its runtime.
MULTITOOL = "@microsoft/sarif-multitool-linux"
MULTITOOL_VERSION = "5.7.0"


@pytest.fixture(scope="module")
def shop(module_lab):
    return reviewed.Shop(module_lab.folder)


def browse(scenario, db, file, *options):
    """Writes a report and takes tests/page/report.js through it. Returns the data that it holds."""
    inlinewatch("report", "--db", db, "--output", file, *options)
    run(["node", ROOT / "tests" / "page" / "report.js", scenario, file])
    packed = re.search(r'<script id="data"[^>]*>([^<]*)', file.read_text())[1]
    return gzip.decompress(base64.b64decode(packed)).decode()


def sarif_results(text):
    return json.loads(text)["runs"][0]["results"]


def place_of(location):
    physical = location["physicalLocation"]
    return unquote(physical["artifactLocation"]["uri"]), physical["region"]["startLine"]


def first_place(name, text):
    """Reads the first result's file and line as that format's consumer would."""
    if name == "sarif":
        return place_of(sarif_results(text)[0]["locations"][0])
    if name == "gitlab":
        location = json.loads(text)[0]["location"]
        return location["path"], location["lines"]["begin"]
    pattern = r"^::\w+ file=([^,:]*),line=(\d+)," if name == "github" else r"^- At: `(.*):(\d+)`"
    path, line = re.search(pattern, text, re.M).groups()
    return unquote(path) if name == "github" else path, int(line)


class Rendered(HTMLParser):
    """Markdown as GitHub's own renderer shows it."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text, self.prose, self.in_code = set(), "", "", False
        self.feed(subprocess.run(
            ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"],
            input=markdown, capture_output=True, text=True, check=True).stdout)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.in_code = tag == "code"

    def handle_endtag(self, tag):
        self.in_code = False

    def handle_data(self, data):
        self.text += data
        self.prose += "" if self.in_code else data


@pytest.mark.parametrize("name", FORMATS)
def test_each_command_gives_the_call_in_the_repository(shop, name):
    for command, status in shop.commands():
        text = shop.run(*command, "--format", name, status=status).stdout
        assert first_place(name, text) == (FILE, CALL_LINE), command
        assert "/_/" not in text and str(shop.folder) not in text


def test_sarif_has_rules_the_callee_and_fingerprints_without_lines(shop, tmp_path):
    log = json.loads(shop.run("diff", "--format", "sarif").stdout)
    [result] = log["runs"][0]["results"]
    rule = log["runs"][0]["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert (rule["id"], result["ruleId"], result["level"]) == ("IW101", "IW101", "error")
    assert "--accept" in rule["help"]["text"]
    assert place_of(result["relatedLocations"][0]) == (FILE, CALLEE_LINE)
    assert "{{0}}" in result["message"]["text"] and "](" not in result["message"]["text"]

    db = analyze(reviewed.hostile_library(tmp_path / "bin", "NEW", prefix="\n\n\n"),
                 tmp_path / "moved.db")
    [moved] = sarif_results(inlinewatch("diff", "--db", db, "--baseline", shop.baseline,
                                        "--format", "sarif").stdout)
    assert place_of(moved["locations"][0]) == (FILE, CALL_LINE + 3)
    assert moved["partialFingerprints"] == result["partialFingerprints"]


def test_names_stay_text(shop):
    for command, status in shop.commands()[:-1]:
        page = Rendered(shop.run(*command, "--format", "markdown", status=status).stdout)
        assert page.tags <= {"h3", "p", "strong", "ul", "li", "code", "pre"}
        assert "<img src=x>" in page.text and "@all" in page.text and "@" not in page.prose
        lines = shop.run(*command, "--format", "github", status=status).stdout.splitlines()
        assert [line.split()[0] for line in lines] == ["::notice", "::error"]
        assert HOSTILE.replace("\n", "\\x0a") in unquote(lines[1])


def accept_all(db, file, *options):
    gate = ("diff", "--db", db, "--fail-on", "regression,new_refusal,improvement", *options)
    changes = json.loads(inlinewatch(*gate, "--format", "json", status=1).stdout)["items"]
    text = inlinewatch(*gate, status=1).stdout
    for change in (change for change in changes if change["kind"] != "drift"):
        file.write_text("\n".join(change["accept_rules"]))
        assert all(f"To accept: {rule}\n" in text for rule in change["accept_rules"])
        after = inlinewatch("diff", "--db", db, *options, "--accept", file, "--format", "json")
        assert [row["id"] for row in json.loads(after.stdout)["items"] if row["accepted"]] == [
            change["id"]]
    file.write_text("\n".join(re.findall("To accept: (.*)", text)))
    inlinewatch(*gate, "--accept", file)
    return text


def test_the_rule_that_a_change_shows_accepts_it(shop, tmp_path):
    rules = tmp_path / "accepted.rules"
    text = accept_all(shop.db, rules)
    assert f"the call is at /_/{FILE}:{CALL_LINE}\n" in text
    [result] = sarif_results(shop.run("diff", "--accept", rules, "--format", "sarif").stdout)
    assert (result["level"], result["suppressions"]) == ("note", [{"kind": "external"}])
    accept_all(shop.db, rules, "--baseline", shop.baseline)


@pytest.mark.slow
def test_every_kind_of_change_is_accepted_by_its_rule_alone(tmp_path):
    for version in (1, 2):
        db = analyze(deploys.build(version), tmp_path / "deploys.db")
    text = accept_all(db, tmp_path / "accepted.rules")
    assert "To accept: inlined " in text and "To accept: refused " in text


@pytest.mark.slow
def test_many_callers_take_one_rule(tmp_path):
    callers = "".join(f"public static int G{n}(int x) => F(x) + {n};" for n in range(6))
    for body in ("=> x;", "{ try { return 9 / x; } catch { return 0; } }"):
        source = f"public static class Six {{ static int F(int x) {body} {callers} }}"
        db = analyze(dotnet.build("Six", {"Six.cs": source}, library=True), tmp_path / "six.db")
    accept_all(db, tmp_path / "accepted.rules")
    assert (tmp_path / "accepted.rules").read_text() == "refused * -> Six.F(int)"


def test_findings_as_a_gate(shop, tmp_path):
    for rules, status in (("any", 1), ("handler", 1), ("IW003, iw004", 1), ("out_of_budget", 0),
                          ("handlers", 2)):
        shop.run("findings", "--fail-on", rules, "--rule", "debug_build", status=status)
    shop.run("findings", "--fail-on", "any", "--build", "previous")
    shop.run("why", "Total", "--format", "sarif", status=2)
    shop.run("findings", "--format", "sarif", "--repository", tmp_path / "none", status=3)


@pytest.mark.slow
def test_what_cannot_be_judged_is_no_good_news(shop, tmp_path):
    db = tmp_path / "debug.db"
    analyze(reviewed.library(optimize=False), db, status=None)
    result = inlinewatch("findings", "--db", db, "--fail-on", "handler", status=3)
    assert "Debug" in result.stderr
    for name in FORMATS:
        result = inlinewatch("diff", "--db", db, "--baseline", shop.baseline, "--format", name)
        assert "Debug build" in result.stdout + result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("mapped, link, on_disk", [
    ("{checkout}/src", None, False),
    ("/elsewhere/repo/src", None, True),
    ("C:\\agent\\1\\s\\src", None, True),
    ("/b/src", "https://raw.example/o/r/" + "1f" * 20 + "/*", False),
    ("/b/src", "https://azure.example/items?version=" + "1f" * 20 + "&path=/*", False),
])
def test_paths_start_at_the_repository_however_it_was_built(tmp_path, mapped, link, on_disk):
    checkout = tmp_path / "checkout"
    (checkout / ".git").mkdir(parents=True)
    (checkout / "src").mkdir()
    if on_disk:
        (checkout / FILE).touch()
    options = []
    if link:
        (tmp_path / "link.json").write_text(json.dumps({"documents": {"/b/*": link}}))
        options = [f"-sourcelink:{tmp_path}/link.json"]
    db = analyze(reviewed.library("NEW", mapped=mapped.format(checkout=checkout), options=options),
                 tmp_path / "paths.db")
    command = ("findings", "--db", db, "--format", "gitlab")
    for result in (inlinewatch(*command, cwd=checkout / "src"),
                   inlinewatch(*command, "--repository", checkout)):
        assert first_place("gitlab", result.stdout) == (FILE, CALL_LINE)


@pytest.mark.slow
def test_many_results_keep_within_each_limit(tmp_path):
    count = 5100
    source = "public static class Many {" + "".join(
        f"static int F{n}(int x) {{ try {{ return 9 / x; }} catch {{ return 0; }} }}\n"
        f"public static int G{n}(int x) => F{n}(x) + 1;\n" for n in range(count)) + "}"
    db = analyze(dotnet.build("Many", {"Many.cs": source}, library=True), tmp_path / "many.db")
    sarif, markdown, github, gitlab = (
        inlinewatch("findings", "--db", db, "--format", name) for name in FORMATS)
    assert len(sarif_results(sarif.stdout)) == 5000 and f"5000 of {count}" in sarif.stdout
    assert len({issue["fingerprint"] for issue in json.loads(gitlab.stdout)}) == 5000
    assert f"5000 of {count}" in gitlab.stderr
    left_out = count - markdown.stdout.count("**Warning IW004")
    assert len(markdown.stdout) < 65536 and f"{left_out} more did not fit" in markdown.stdout
    assert github.stdout.count("::warning ") == 10 and f"for {count - 10} of" in github.stdout


@pytest.mark.slow
@needs_browser
def test_an_upgrade_reads_as_a_summary(tmp_path):
    db = tmp_path / "upgrade.db"
    for runtime, version in ((8, "1.2.0"), (dotnet.CURRENT, "2.0.0-rc.1")):
        analyze(reviewed.app_with_package(tmp_path / version, version, runtime), db,
                env={"DOTNET_ROOT": str(dotnet.runtime_root(runtime))})
    reply = json.loads(inlinewatch("diff", "--db", db, "--format", "json").stdout)
    assert reply["packages"] == [
        {"package": "Lib", "version_before": "1.2.0", "version_after": "2.0.0-rc.1"}]
    assert {"assembly": "Lib", "regressions": 1, "new_refusals": 0, "improvements": 0,
            "drift": 0} in reply["totals"]

    text = inlinewatch("diff", "--db", db).stdout
    assert "The runtime changed from 8." in text
    assert "The package Lib changed from 1.2.0 to 2.0.0-rc.1." in text

    markdown = inlinewatch("diff", "--db", db, "--format", "markdown").stdout
    assert "| Lib | 1.2.0 | 2.0.0-rc.1 |" in markdown and "table" in Rendered(markdown).tags
    # The package was built with /_/ too, but its files are not in this repository.
    assert "src/" not in markdown and "- At: `app/App.cs:3`" in markdown
    browse("upgrade", db, tmp_path / "report.html")

    # The upgrade from format 1 leaves the column like this.
    run(["sqlite3", db, "UPDATE module SET version = NULL WHERE version = '1.2.0'"])
    assert "Lib changed from unknown to 2.0.0-rc.1." in inlinewatch("diff", "--db", db).stdout


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_the_multitool_finds_sarif_valid(shop, tmp_path):
    folder = cached(f"sarif-multitool-{MULTITOOL_VERSION}", lambda folder: run(
        ["npm", "install", "--prefix", folder, "--ignore-scripts",
         f"{MULTITOOL}@{MULTITOOL_VERSION}"], seconds=900))
    multitool = folder / "node_modules" / MULTITOOL / "Sarif.Multitool"
    multitool.chmod(0o755)
    logs = [shop.run(*command, "--format", "sarif", status=status).stdout for command, status in (
        *shop.commands(), (("findings", "--build", "previous"), 0))]
    # This one shows that the tool does complain.
    logs.append(logs[0].replace('"ruleIndex":0', '"ruleIndex":7'))
    for number, log in enumerate(logs):
        (tmp_path / f"{number}.sarif").write_text(log)
    # One of its rules would fetch every address in the log, so it gets no network.
    run(["unshare", "--map-root-user", "--net", multitool, "validate",
         *sorted(tmp_path.glob("*.sarif")), "--output", tmp_path / "verdict.json"], status=None)
    errors = [result for result in sarif_results((tmp_path / "verdict.json").read_text("utf-8-sig"))
              if result.get("level") == "error"]
    assert {place_of(error["locations"][0])[0].rpartition("/")[2] for error in errors} == {
        f"{len(logs) - 1}.sarif"}, errors


@needs_browser
def test_the_report_opens_alone_and_keeps_markup_as_text(shop, tmp_path):
    data = browse("whole", shop.db, tmp_path / "report.html")
    assert SECRET in data and "/_/" not in data
    shop.run("report", status=2)
    shop.run("report", "--output", tmp_path / "none" / "report.html", status=3)


@pytest.mark.slow
@needs_browser
def test_a_report_without_source_or_without_an_old_build(shop, tmp_path):
    file = tmp_path / "report.html"
    data = browse("baselineWithoutSource", shop.db, file, "--baseline", shop.baseline,
                  "--no-source")
    assert SECRET not in data and "c % 5" not in data
    browse("firstBuild", analyze(reviewed.library("NEW"), tmp_path / "one.db"), file)
