"""`inlinewatch baseline`, and `diff --baseline`."""
import json
import os
import re

import pytest

from harness import deploys, dotnet, solutions
from harness.daemon import inlinewatch

# What the comparison concludes. A baseline keeps no counts of processes or of nested inlines.
CONCLUSIONS = ("kind", "callee", "cause", "caller", "root", "sites", "roots", "verdict_before",
               "verdict_after", "reason_after", "il_size_before", "il_size_after", "callee_line")
ROUND = "Lib: Pricer.Total(int) -> Pricer.Round(long) #1 | "


def analyze(program, db, *options):
    inlinewatch("analyze", "--quiet", "--db", db, program.dll, *options)
    return db


def changes(*arguments):
    reply = json.loads(inlinewatch("diff", "--format", "json", *arguments).stdout)
    return [{name: row[name] for name in CONCLUSIONS} for row in reply["items"]]


class Shop:
    """The two versions of the small solution, each in its database, and the first's baseline."""

    def __init__(self, folder):
        self.old = analyze(solutions.published(folder / "old"), folder / "old.db")
        self.new = analyze(solutions.published(folder / "new", "NEW"), folder / "new.db")
        self.text = inlinewatch("baseline", "--db", self.old).stdout
        self.file = folder / "inlining.baseline"

    def gate(self, content, status, *options, db=None):
        self.file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return inlinewatch("diff", "--db", db or self.new, "--baseline", self.file, "--fail-on",
                           "regression", *options, status=status)


@pytest.fixture(scope="module")
def shop(module_lab):
    return Shop(module_lab.folder)


def test_the_file_has_a_sorted_line_for_each_call_site(shop):
    lines = shop.text.splitlines()
    assert lines == sorted(lines)
    assert [line.partition(" {")[0] for line in lines] == [
        "# inlinewatch baseline, format 1", "# mode: analyze", "# own assembly: App",
        "# own assembly: Lib", f"# runtime: {dotnet.framework_folder().name}",
        "App: Program..ctor() -> System.Object..ctor() #1 | inlined",
        "App: Program.<Main>$(string[]) -> Pricer.Total(int) #1 | refused: "
        "Inlinee is marked as no inline",
        "App: Program.<Main>$(string[]) -> System.Console.WriteLine(long) #1 | refused: "
        "Inlinee is marked as no inline",
        f"{ROUND}inlined"]


def test_the_gate_gives_the_cause_and_takes_accept_rules(shop):
    assert "No changes." in shop.gate(shop.text, 0, db=shop.old).stdout
    assert re.search(r"^regression: Pricer.Round\(long\) .*Pricer.cs:\d+\n +callee gained a catch "
                     r"handler \(6 -> \d+ IL bytes\)", shop.gate(shop.text, 1).stdout, re.M)
    rules = shop.file.with_name("accepted.rules")
    rules.write_text("refused Pricer.Total -> Round\n")
    assert "regression (accepted)" in shop.gate(shop.text, 0, "--accept", rules).stdout


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.encode("utf-16"),
    lambda text: "\n\n".join(f"\t{line} " for line in reversed(text.splitlines())),
    lambda text: text + text,
    lambda text: text.replace("}\n", "}  # reviewed in #12\n").replace("->", "\u2192"),
])
def test_the_file_reads_the_same_however_it_was_saved_or_merged(shop, save):
    assert shop.gate(save(shop.text), 1).stdout == shop.gate(shop.text, 1).stdout


def test_a_verdict_can_be_changed_in_an_editor(shop):
    shop.gate(re.sub(f"({re.escape(ROUND)}).*", r"\1refused", shop.text), 0)


@pytest.mark.parametrize("added, message", [
    ("<<<<<<< HEAD", ":10: this is the marker of a merge conflict"),
    (f"{ROUND}refused", ":10: line 9 gives this call another verdict"),
    (f"{ROUND}inline", "not `inline`"),
    (f"{ROUND}inlined {{il=6", "not closed"),
    ("refused Cart.Total -> Tax.On", "there is no `|`"),
    ("# runtime: 6.0.1", "another runtime"),
    ("# inlinewatch baseline, format 2", "of format 1, not `2`"),
])
def test_a_mistake_is_named_with_its_line(shop, added, message):
    assert message in shop.gate(shop.text + added, 2).stderr


def test_the_gate_does_not_pass_what_it_cannot_compare(shop):
    def refusal(text):
        result = shop.gate(text, 3, db=shop.old)
        return " ".join((result.stdout + result.stderr).split())
    assert "baseline is of a build in mode tiered and the new one in mode analyze" in refusal(
        shop.text.replace("analyze", "tiered"))
    assert "baseline has Tools as own code" in refusal(shop.text + "# own assembly: Tools")
    assert "not warm" in refusal("".join(re.findall("^#.*\n", shop.text, re.M)))
    assert "no line starts with `# inlinewatch baseline" in shop.gate("", 2).stderr
    assert "write one with" in inlinewatch("diff", "--db", shop.old, "--baseline", "/nonexistent",
                                           status=3).stderr


def test_another_runtime_is_named(shop):
    text = re.sub("runtime: .*", "runtime: 9.0.1", shop.text)
    assert "changed from the baseline's 9.0.1 to 10." in shop.gate(text, 0, db=shop.old).stdout


def test_a_line_changes_only_with_its_verdict(shop, tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    link.symlink_to(file)
    file.write_text(shop.text)
    inlinewatch("baseline", "--db", shop.new, "--output", link)
    [line] = set(file.read_text().splitlines()) - set(shop.text.splitlines())
    assert line.startswith(f"{ROUND}refused") and link.is_symlink()

    resized = re.sub(r"il=\d+", "il=3", shop.text)
    for before, after in ((resized, resized), (f"=======\n{resized}", shop.text)):
        file.write_text(before)
        inlinewatch("baseline", "--db", shop.old, "--output", file)
        assert file.read_text() == after
    assert sorted(os.listdir(tmp_path)) == ["file", "link"]


@pytest.mark.slow
def test_moved_lines_and_another_folder_give_the_same_bytes(tmp_path):
    source = deploys.source(1)
    texts = {inlinewatch("baseline", "--db", analyze(
        dotnet.build("moved", {name: text}), tmp_path / f"{name}.db")).stdout
        for name, text in (("A.cs", source), ("B.cs", source.replace("\n", "\n\n")))}
    assert len(texts) == 1


@pytest.mark.slow
def test_a_site_that_differs_between_roots_is_compared_under_each(tmp_path):
    """Under Known, the JIT sees the shape's class."""
    source = """
        public class Shape { public virtual int Area() => 1; }
        public class Square : Shape { public override int Area() => 4; }
        public static class Roots {
            static int Measure(Shape shape) => shape.Area();
            public static int Known() => Measure(new Square());
            public static int Unknown(Shape shape) => Measure(shape);
        }"""
    edited = source.replace("Area() => 4;", "Area() { try { return GetHashCode(); } "
                                            "catch { return 4; } }")
    db, file = tmp_path / "roots.db", tmp_path / "roots.baseline"
    for label, text in (("old", source), ("new", edited)):
        analyze(dotnet.build("Roots", {"Roots.cs": text}, library=True), db, "--label", label)
    check_like_stored_builds(db, file, "old", "new")
    assert re.search(r"Shape.Area\(\) #1 \| inlined Square.Area\(\) {.*} \| in Roots.Known\(\) \| "
                     r"refused: .* elsewhere}$", file.read_text(), re.M)


def check_like_stored_builds(db, file, old, new):
    inlinewatch("baseline", "--db", db, "--build", old, "--output", file)
    assert changes("--db", db, "--baseline", file, "--to", old) == []
    found = changes("--db", db, "--baseline", file, "--to", new)
    assert found and found == changes("--db", db, "--from", old, "--to", new)


@pytest.mark.slow
@pytest.mark.parametrize("old, new", [("v1", "v2"), ("v2", "v1")])
def test_a_baseline_gives_what_its_build_would(lab, old, new):
    daemon = lab.daemon()
    analyzed = lab.folder / "analyzed.db"
    for version in (1, 2):
        deploys.record(lab, daemon, deploys.build(version), f"v{version}")
        analyze(deploys.build(version), analyzed, "--label", f"v{version}")
    for db in (daemon.db, analyzed):
        check_like_stored_builds(db, lab.folder / f"{db.stem}.baseline", old, new)
    assert daemon.cli("baseline", "--build", old).stdout == (
        lab.folder / f"{daemon.db.stem}.baseline").read_text()


def record_versions(folder, old, new, **options):
    """Returns a database with both, and a baseline of the old one."""
    db, file = folder / "both.db", folder / "old.baseline"
    for label, text in (("old", old), ("new", new)):
        program = dotnet.build("Edited", {"Edited.cs": text}, library=True,
                               **options).copy_to(folder / label)
        for reference in options.get("references", ()):
            (program.folder / reference.name).unlink()
        analyze(program, db, "--label", label)
    inlinewatch("baseline", "--db", db, "--build", "old", "--output", file)
    return db, file


@pytest.mark.slow
def test_a_newly_skipped_method_stops_the_gate_and_one_that_always_was_does_not(tmp_path):
    source = """
        public static class Sums {
            static int Twice(int x) => 2 * x;
            public static int Many(int x) => Twice(Twice(Twice(Twice(Twice(Twice(x))))));
            public static long Always(int x) => Twice(x) + Pricer.Total(x);
            public static long Newly(int x) => Twice(x) + 1;
        }"""
    db, file = record_versions(tmp_path, source, source.replace("+ 1", "+ Pricer.Total(x)"),
                               references=[solutions.library().dll])
    gate = ("diff", "--db", db, "--fail-on", "regression")
    for old in (("--baseline", file), ("--from", "old")):
        assert "did not compile Sums.Newly(int)" in inlinewatch(*gate, *old, status=3).stderr
    inlinewatch("baseline", "--db", db, "--output", file)
    inlinewatch(*gate, "--baseline", file)


@pytest.mark.slow
def test_an_old_size_on_a_kept_line_hides_no_regression(tmp_path):
    source = """
        public static class Sums {
            static int Mix(int x) => x;
            public static int Use(int x) => Mix(x);
        }"""
    grown = source.replace("=> x;", "=> " + " + ".join(f"x / {n}" for n in range(9, 40)) + ";")
    db, file = record_versions(tmp_path, source, grown)
    assert [row["cause"] for row in changes("--db", db, "--baseline", file)] == ["callee grew"]
    file.write_text(file.read_text().replace("{il=2 ", "{il=300 "))
    assert "callee changed" in inlinewatch("diff", "--db", db, "--baseline", file, "--fail-on",
                                           "regression", status=1).stdout


@pytest.mark.slow
def test_a_call_that_leads_to_a_throw_does_not_speak_for_the_others(tmp_path):
    source = """
        using System.Runtime.CompilerServices;
        public static class Sums {
            /**/ static int Rare(int x) => x;
            /**/ static int Common(int x) => x;
            public static void A(int x) { if (x < 0) throw new Fault(Rare(x) + Common(x)); }
            public static int B(int x) => Common(x);
            public static void C(int x) { if (x < 0) throw new Fault(Common(x)); }
        }
        public class Fault(int code) : System.Exception { public int Code = code; }"""
    db, _ = record_versions(tmp_path, source,
                            source.replace("/**/", "[MethodImpl(MethodImplOptions.NoInlining)]"))
    reply = json.loads(inlinewatch("diff", "--db", db, "--format", "json").stdout)
    advice = {row["callee"]: row["advice"] for row in reply["items"]}
    assert "Nothing to do" not in advice["Sums.Common(int)"]
    assert advice["Sums.Rare(int)"].endswith("throws. A gate counts the change all the same, "
                                             "until it is accepted.")


def test_through_a_daemon_the_message_says_what_works(lab, shop):
    shop.file.write_text(shop.text)
    assert "does not work through a daemon; give --db" in lab.daemon().cli(
        "diff", "--baseline", shop.file, status=2).stderr


def test_the_output_never_overwrites_an_input(shop):
    shop.file.write_text(shop.text)
    for file, *command in ((shop.old, "baseline"), (shop.old, "report"),
                           (shop.file, "report", "--baseline", shop.file),
                           (shop.file, "report", "--accept", shop.file)):
        content = file.read_bytes()
        result = inlinewatch(*command, "--db", shop.old, "--output", file, status=2)
        assert "would overwrite" in result.stderr and file.read_bytes() == content
