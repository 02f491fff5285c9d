"""Ordinary tasks on the page. The steps in the browser are in tests/page/."""
import pytest

from harness import dotnet
from harness.browser import browse, needs_browser, needs_firefox, start_browsing
from harness.daemon import inlinewatch
from harness.waiting import wait_for
from harness.watching import configured_daemon, reload

pytestmark = [needs_browser, pytest.mark.slow]

PRICES = range(23)
LONG_NAME = "WithAVeryLongName" + "ThatGoesOnAndOn" * 6
APART = "[MethodImpl(MethodImplOptions.NoInlining)] public static"
CATCHING = "{ try { return checked(n * 2); } catch (OverflowException) { return 0; } }"
USINGS = "using System; using System.Collections.Generic; using System.Runtime.CompilerServices;"


def book_source(version):
    """From v1 and v3 to the next version, each of 23 prices gains a catch block."""
    body = CATCHING if version in (2, 4) else "=> n * 2;"
    extra = "OnlyInV3(i)" if version == 3 else "0"
    return "\n".join([
        USINGS, "using System.Threading.Tasks;", "public static class Book", "{",
        f"    public const int Version = {version};",
        *(f"    static int Price{index}(int n) {body}" for index in PRICES),
        f"    static int {LONG_NAME}(int n) {CATCHING}",
        f"    static int OnlyInV3(int n) {CATCHING}" if version == 3 else "",
        "    public static int Größe(int n) => n + 1;",
        "    public static int Wrap(int n) => Größe(n);",
        f"    {APART} int Cold(int once)", "    {",
        *(f"        once += Price{index}(once);" for index in PRICES),
        "        return once;", "    }",
        f"    {APART} int Hot(int sum)", "    {",
        "        for (int i = 0; i < 3; i++)", "        {",
        *(f"            sum += Price{index}(i);" for index in PRICES),
        f"            sum += {LONG_NAME}(i);", f"            sum += Wrap(i) + {extra};",
        "        }", "        return sum;", "    }",
        "    public static async Task<int> Load(int n) { await Task.Yield(); return Wrap(n); }",
        "    public static IEnumerable<int> Pages(int n) { yield return Wrap(n); }", "}",
        "public class Box<T> { public T Fetch() => default; }",
        "public class Shelf", "{", "    int first = Book.Wrap(1);",
        "    [MethodImpl(MethodImplOptions.NoInlining)] public int Between() => Book.Wrap(first);",
        "    public Shelf() { first++; }", "}",
        "static class Program", "{",
        "    static void Main() { while (Console.ReadLine() != null) Work(); }",
        f"    {APART} void Work()", "    {",
        "        int n = Book.Cold(1) + Book.Hot(1) + Shop.Long(1) + new Box<int>().Fetch();",
        "        foreach (int page in Book.Pages(Book.Load(n).Result)) n += new Shelf().Between();",
        '        Console.WriteLine("worked");', "    }", "}", ""])


def shop_source():
    """1,200 lines, with calls on a few of them that are far apart."""
    lines = dict.fromkeys(range(1, 1201), "        // Nothing is called here.")
    lines.update({
        1: USINGS, 2: "public static class Shop", 3: "{", 4: "    static int Step(int n) => n + 1;",
        5: f"    static int Guarded(int n) {CATCHING}", 6: f"    {APART} int Long(int n)",
        7: "    {", **dict.fromkeys((17, 317, 696, 717), "        n = Step(n);"),
        1101: "        for (int i = 0; i < 3; i++) n += Guarded(n);",
        1199: "        return Step(n);", 1200: "    } }"})
    return "\n".join(lines.values()) + "\n"


def books(version):
    # .NET 8 inlines no method that has a catch block.
    return dotnet.build("Books", {"Book.cs": book_source(version), "Shop.cs": shop_source()},
                        runtime=8)


def start(lab, daemon, version, service="books", label=None):
    child = lab.start(books(version), env={
        **dotnet.UNTIERED, "INLINEWATCH_BUILD": label or f"v{version}",
        "INLINEWATCH_SERVICE": f"{lab.service}-{service}"})
    daemon.wait_for_process(child.pid)
    child.send()
    child.expect("^worked")
    daemon.wait_for_items("/v1/compilations", pid=child.pid, root="Shelf.Between")
    return child


def deploy(lab, daemon, *versions, **options):
    for version in versions:
        child = start(lab, daemon, version, **options)
        assert child.finish() == 0
        daemon.wait_for_process(child.pid, "exited")


@pytest.fixture(scope="module")
def deployed(module_lab):
    daemon = module_lab.daemon()
    deploy(module_lab, daemon, 1, 2, 3, 1, 2)
    start(module_lab, daemon, 4)
    return daemon


@pytest.mark.parametrize("scenario", [
    "eachDeployShowsItsOwnPair", "addressesAreAcceptedOrRefused", "openRowsSurviveBack",
    "aChangeLandsOnItsHotCall", "aFindingLandsOnItsCall", "twoQuickPicksBothCount",
    "asyncCodeIsShownAndNotItsStub", "historyHasTheRealReason", "aConstructorMarksItsNeighbours",
    "tabReachesEveryCall", "aTapExplainsAndASecondFollows", "findingsOnAPhoneHaveServiceAndLine",
    "twoTabsShareTheirColours", "treeRowsHaveLineAndReason", "searchTakesWhatPeopleType",
    "aRefreshSparesClicksAndDropDowns", "aDismissedTooltipStaysAway",
    "anOvertakenViewLeavesTheAddressAlone", "failuresPass"])
def test_after_six_deploys(deployed, scenario):
    browse(scenario, deployed)


@needs_firefox
@pytest.mark.parametrize("scenario", [
    "placeSurvives", "aChangeLandsOnItsHotCall", "aFindingLandsOnItsCall", "tabReachesEveryCall"])
def test_in_firefox(deployed, scenario):
    browse(scenario, deployed, "firefox")


def till(price):
    """Only samples tell the two calls apart: Cold comes first, and neither is in a loop."""
    source = "\n".join([
        USINGS, "public static class Till", "{", f"    static int Price(int n) {price}",
        f"    {APART} int Cold(int once) => once + Price(once);",
        f"    {APART} int Hot(int often) => often + Price(often);",
        f"    {APART} void Spin() {{ for (int n = Cold(1); ; n++) Hot(n & 0xff); }}",
        "    static void Main()", "    {", "        Console.ReadLine();",
        "        new System.Threading.Thread(Spin) { IsBackground = true }.Start();",
        "        Console.ReadLine();", "    }", "}", ""])
    return dotnet.build("Till", {"Till.cs": source}, runtime=8)


def test_samples_choose_the_site_of_a_change(lab):
    daemon = lab.daemon("--sample-hz", 499)

    def run_until(price, field):
        child = lab.start(till(price), env=dotnet.UNTIERED)
        daemon.wait_for_process(child.pid)
        child.send()
        daemon.wait_for_items("/v1/compilations", pid=child.pid, root="Till.Hot")
        wait_for(lambda: any(site[field] for site in daemon.items(
            "/v1/callsites", caller="Till.Hot", build="latest")), f"{field} of the hot call")
        assert child.finish() == 0
        daemon.wait_for_process(child.pid, "exited")

    run_until("=> n * 2;", "inlined_count")
    run_until(CATCHING, "cpu_samples")
    browse("aChangeOpensOnItsSampledCall", daemon)


def test_two_services(lab):
    daemon = lab.daemon()
    for service in ("books", "maps"):
        deploy(lab, daemon, 1, 2, service=service)
    browse("regressionsAreCountedForEachService", daemon)
    browse("theFilterFindsWhatRowsShow", daemon)


@pytest.mark.parametrize("scenario, word", [
    ("copiedAddressesOutliveADeploy", "deploy"), ("theChartGoesOnWhileItsPickerHasFocus", "work")])
def test_during_a_deploy(lab, scenario, word):
    daemon = lab.daemon()
    deploy(lab, daemon, 1, 2)
    browser = start_browsing(lab, scenario, daemon)
    browser.expect(f"^{word}$")
    deploy(lab, daemon, 3)
    assert browser.finish() == 0, browser.output


def test_waiting_for_a_second_build(lab):
    daemon = lab.daemon()
    deploy(lab, daemon, 1, service="a b/books@1000")
    browser = start_browsing(lab, "theSecondBuildArrives", daemon)
    browser.expect("^deploy$")
    deploy(lab, daemon, 2, service="a b/books@1000")
    assert browser.finish() == 0, browser.output


def test_the_place_survives_back_reload_and_reconnecting(lab, monkeypatch):
    monkeypatch.setenv("RESTARTS", "yes")
    daemon = lab.daemon()
    deploy(lab, daemon, 1)
    browser = start_browsing(lab, "placeSurvives", daemon)
    browser.expect("^restart$")
    daemon.stop()
    browser.expect("^lost$")
    lab.daemon(listen=f"127.0.0.1:{daemon.port}")
    assert browser.finish() == 0, browser.output


def test_a_service_that_was_warm_already(lab):
    child = lab.start(books(2), env=dotnet.UNTIERED)
    child.send()
    child.expect("^worked")
    daemon = lab.daemon()
    daemon.wait_for_process(child.pid)
    daemon.wait_for_items("/v1/coverage")
    browse("aWarmServiceIsNotCalledClean", daemon)


def analyse(lab, version):
    inlinewatch("analyze", "--db", lab.db, "--service", f"{lab.service}-books",
                "--label", f"v{version}", books(version).dll, env={"DOTNET_ROLL_FORWARD": "Major"})


def test_a_build_that_was_only_analysed(lab):
    analyse(lab, 2)
    browse("predictionsSaySo", lab.daemon("--no-attach"))


def test_analysed_builds_around_one_that_ran(lab):
    analyse(lab, 1)
    daemon = lab.daemon()
    deploy(lab, daemon, 3)
    daemon.stop()
    analyse(lab, 2)
    browse("predictionsAreComparedWithPredictions", lab.daemon("--no-attach"))


def test_a_token_that_changes(lab):
    token = lab.folder / "token"
    token.write_text("first-token-0123456789")
    token.chmod(0o600)
    settings = f"[http]\ntoken_file = {token}\ntrust_loopback = no\n"
    daemon, config = configured_daemon(lab, settings)
    browser = start_browsing(lab, "aChangedTokenIsNoticed", daemon)
    browser.expect("^change$")
    token.write_text("second-token-0123456789")
    reload(daemon, config, settings)
    assert browser.finish() == 0, browser.output
