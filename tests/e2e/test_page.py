"""The page in headless Chromium. The steps in the browser are in tests/page/views.js."""
import pytest

from harness import dotnet
from harness.browser import browse, needs_browser, needs_firefox, start_browsing
from harness.daemon import inlinewatch
from harness.paths import PROGRAMS, ROOT
from harness.waiting import wait_for

CART = (PROGRAMS / "Explained" / "Cart.cs").read_text()
CATCHING_CART = CART.replace("static int Twice(int x) => x * 2;", """static int Twice(int x)
    {
        try { return checked(x * 2); } catch (OverflowException) { return 0; }
    }""")


def deploy(lab, daemon, source, label):
    """Runs one version under the daemon's eyes: it starts working once it is attached."""
    waiting = source.replace("var cart = new Cart();", "Console.ReadLine(); Work(arguments); }\n"
                             "    static void Work(string[] arguments) { var cart = new Cart();")
    program = dotnet.build("Explained", {"<b>Cart.cs": waiting}, runtime=8)
    child = lab.start(program, env={**dotnet.UNTIERED, "INLINEWATCH_BUILD": label})
    daemon.wait_for_process(child.pid)
    child.send()
    assert child.finish() == 0
    daemon.wait_for_process(child.pid, "exited")


@pytest.fixture(scope="module")
def daemon(module_lab):
    daemon = module_lab.daemon()
    deploy(module_lab, daemon, CART, "1.0")
    deploy(module_lab, daemon, CATCHING_CART, "<img src=x>")
    wait_for(lambda: daemon.items("/v1/changes", kind="regression"), "the regression")
    return daemon


def test_the_binary_holds_every_file_of_the_page(daemon):
    for file in (ROOT / "web" / "ui").iterdir():
        if not file.name.endswith(".d.ts"):
            path = "/" if file.name == "index.html" else f"/ui/{file.name}"
            assert daemon.request(path).body == file.read_bytes(), path


@needs_browser
@pytest.mark.parametrize("scenario", [
    "searchToTooltip", "deployToRegression", "markupStaysText",
    *(pytest.param(name, marks=pytest.mark.slow) for name in (
        "findingsSortAndFilter", "coloursAreRemembered", "everyViewFitsAndIsAccessible"))])
def test_in_the_browser(daemon, scenario):
    browse(scenario, daemon)


@needs_browser
@needs_firefox
@pytest.mark.slow
@pytest.mark.parametrize("scenario", [
    "searchToTooltip", "deployToRegression", "findingsSortAndFilter"])
def test_in_firefox(daemon, scenario):
    browse(scenario, daemon, "firefox")


@needs_browser
@pytest.mark.slow
def test_after_a_rollback_the_page_compares_backwards(lab):
    daemon = lab.daemon()
    for source, label in ((CART, "1.0"), (CATCHING_CART, "1.1"), (CART, "1.0")):
        deploy(lab, daemon, source, label)
    browse("changesFollowTheDeploys", daemon)


def serve_recording(lab, program):
    inlinewatch("import", lab.trace(program, env=dotnet.UNTIERED), "--db", lab.db)
    return lab.daemon("--no-attach")


@needs_browser
@pytest.mark.slow
def test_a_call_with_only_its_statement_underlines_nothing(lab):
    browse("onlyOwnCharactersAreMarked", serve_recording(lab, dotnet.build("Marked")))


@needs_browser
@pytest.mark.slow
def test_without_source_a_method_opens_on_its_il(lab):
    program = dotnet.build("Explained", runtime=8, pdb=None)
    browse("withoutSourceOpensOnIl", serve_recording(lab, program))


@needs_browser
@pytest.mark.slow
def test_a_late_attach_is_blamed_in_every_view(lab):
    child = lab.start(dotnet.build("gaps"), "early", env=dotnet.UNTIERED)
    child.expect("did early")
    daemon = lab.daemon()
    daemon.wait_for_process(child.pid)
    child.send("outer")
    daemon.wait_for_items("/v1/decisions", root="Gaps.Outer")
    browse("lateAttachIsBlamed", daemon)


@needs_browser
@pytest.mark.slow
def test_an_inferred_call_is_marked(lab):
    sources = {path.name: path.read_text() for path in (PROGRAMS / "Doubts").iterdir()}
    before = {**sources, "Program.cs": sources["Program.cs"].replace(
        "static int Early", "[MethodImpl(NoInlining)] static int Early")}
    for version in (before, sources):
        inlinewatch("import", lab.trace(dotnet.build("Doubts", version)), "--db", lab.db)
    browse("doubtIsMarked", lab.daemon("--no-attach"))


def large_source():
    """A root that inlines 50 parts of 100 refused calls each, on over 10,000 lines."""
    calls = "        // One more call.\n        Apart();\n" * 100
    parts = "".join(f"    [MethodImpl(AggressiveInlining)]\n    static void Part{index}()\n"
                    f"    {{\n{calls}    }}\n" for index in range(50))
    return ("using System.Runtime.CompilerServices;\n"
            "using static System.Runtime.CompilerServices.MethodImplOptions;\n"
            "static class Large\n{\n    static void Main() => Root();\n"
            "    [MethodImpl(NoInlining)] static void Apart() { }\n"
            "    [MethodImpl(NoInlining)] static void Root() { "
            + " ".join(f"Part{index}();" for index in range(50)) + " }\n" + parts + "}\n")


@needs_browser
@pytest.mark.slow
def test_a_large_tree_and_a_large_file(lab):
    program = dotnet.build("Large", {"Large.cs": large_source()})
    browse("largeTreeAndFile", serve_recording(lab, program))


@needs_browser
@pytest.mark.slow
def test_the_page_follows_the_daemon_from_empty_to_lost_and_back(lab):
    daemon = lab.daemon()
    browser = start_browsing(lab, "emptyThenLiveThenLost", daemon)
    browser.expect("^empty$")
    deploy(lab, daemon, CART, "1.0")
    browser.expect("^live$")
    daemon.stop()
    browser.expect("^lost$")
    lab.daemon(listen=f"127.0.0.1:{daemon.port}")
    assert browser.finish() == 0, browser.output


@needs_browser
@pytest.mark.slow
def test_an_async_method_of_visual_basic_shows_its_calls(lab):
    inlinewatch("run", "--db", lab.db, "--", *dotnet.build_basic("BasicParts").command(),
                env=lab.environment(dotnet.UNTIERED))
    browse("taskShowsItsCalls", lab.daemon("--no-attach"))
