"""How often a predicted verdict is that of real tiered code, with default settings."""
import collections
import json

from bench import libraries
from bench.measuring import Row
from harness import dotnet
from harness.daemon import inlinewatch
from harness.scoring import QUIET

HOT_SHARE = 0.005
NAMED_REASONS = ("target not direct", "too many il bytes", "unprofitable inline",
                 "too many basic blocks", "has no body", "has exception handling")


def programs(lab):
    """Each as its name, its own assembly and its command."""
    subject = dotnet.framework_folder() / "System.Linq.Expressions.dll"
    yield "ilspycmd", "ICSharpCode.Decompiler", dotnet.tool("ilspycmd").command(
        "--disable-updatecheck", "-o", lab.folder, subject)
    for workload in ("jint", "markdig", "yaml", "anglesharp"):
        yield workload, libraries.ASSEMBLIES[workload], [*libraries.command(workload), "3"]


def rows(db, *command):
    return json.loads(inlinewatch(*command, "--db", db, "--limit", "all", "--format", "json",
                                  seconds=900).stdout)["items"]


def nth_of(callsite):
    return callsite.rpartition("_")[2]


def sites(db):
    """A call is known by its caller, its callee and which call to that callee it is."""
    return {(row["caller"], row["callee"], nth_of(row["id"])): row
            for row in rows(db, "callsites", "--scope", "own") if row["placement"] == "exact"}


def kind(verdict, reason):
    if verdict != "refused":
        return verdict
    return f"refused, {reason if reason in NAMED_REASONS else 'any other reason'}"


def outcome(predicted_reason, real):
    if real["verdict"] != "refused" or predicted_reason in (None, real["real_reason"]):
        return real["verdict"]
    return "refused for another reason"


class Tally:
    """Counts the real outcomes of each kind of prediction."""

    def __init__(self):
        self.kinds = collections.defaultdict(collections.Counter)

    def add(self, verdict, reason, real):
        self.kinds[kind(verdict, reason)][outcome(reason, real)] += 1

    def merge(self, other):
        for name, outcomes in other.kinds.items():
            self.kinds[name].update(outcomes)

    def agreement(self):
        """The verdict counts, whatever the reason."""
        total = sum(outcomes.total() for outcomes in self.kinds.values())
        same = sum(count for name, outcomes in self.kinds.items()
                   for real, count in outcomes.items() if real.startswith(name.partition(",")[0]))
        return same, total

    def row(self, title):
        same, total = self.agreement()
        share = f", {same / total:.0%}" if total else ""
        return Row(title, "None", f"{same:,} of {total:,}{share}", True)

    def rows_by_kind(self, title):
        for name, outcomes in sorted(self.kinds.items()):
            total = outcomes.total()
            shares = (f"{real} {count / total:.0%}" for real, count in outcomes.most_common())
            yield Row(f"{title}: {name}", "None", f"Of {total:,}: {', '.join(shares)}", True)


def compare_all(predicted, real):
    tally = Tally()
    for key in predicted.keys() & real.keys():
        tally.add(predicted[key]["verdict"], predicted[key]["real_reason"], real[key])
    return tally


def bare_name(method):
    """The same for a virtual method and its overrides."""
    return method.partition("(")[0].rpartition(".")[2]


def hot_ones(findings):
    return [finding for finding in findings if (finding["total_cpu_share"] or 0) >= HOT_SHARE]


def compare_findings(findings, real):
    """Each counts once, by its hottest call. A finding may name an override of the callee."""
    by_name = {(caller, bare_name(callee), nth): site
               for (caller, callee, nth), site in real.items()}
    tally = Tally()
    for finding in hot_ones(findings):
        caller, callee, nth = finding["caller"], finding["callee"], nth_of(finding["callsite"])
        site = real.get((caller, callee, nth)) or by_name.get((caller, bare_name(callee), nth))
        tally.add("refused", finding["reason"], site or {"verdict": "no verdict"})
    return tally


def hot_callees(findings):
    return {bare_name(finding["callee"]) for finding in hot_ones(findings)}


def measure(lab):
    overall, hot = Tally(), Tally()
    for name, own, command in programs(lab):
        ran, analyzed = lab.folder / f"{name}.db", lab.folder / f"{name}-analyzed.db"
        inlinewatch("run", "--db", ran, "--own", own, "--", *command, env=QUIET, seconds=900)
        entry = next(word for word in command if str(word).endswith(".dll"))
        inlinewatch("analyze", "--quiet", "--db", analyzed, "--own", own, entry, seconds=900)
        real, findings = sites(ran), rows(ran, "findings", "--predict")
        calls, listed = compare_all(sites(analyzed), real), compare_findings(findings, real)
        observed = hot_callees(rows(ran, "findings"))
        yield calls.row(f"Predicted verdicts that agree, {name}")
        yield listed.row(f"Hot predicted findings that are real refusals, {name}")
        yield Row(f"Hot observed findings that are predicted too, {name}", "None",
                  f"{len(observed & hot_callees(findings))} of {len(observed)}", True)
        overall.merge(calls)
        hot.merge(listed)
    yield overall.row("Predicted verdicts that agree")
    yield from overall.rows_by_kind("Predicted")
    yield hot.row("Hot predicted findings that are real refusals")
    yield from hot.rows_by_kind("Hot finding")
