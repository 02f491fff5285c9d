"""Text output explains itself."""
import json
import re
import shutil

import pytest

from harness import dotnet, promises
from harness.daemon import inlinewatch


@pytest.fixture(scope="module")
def shop(module_lab):
    shutil.copyfile(promises.RELEASES / "1.0.0" / "inlinewatch.db", module_lab.db)
    return lambda *words: inlinewatch(*words, "--db", module_lab.db).stdout


def terms_in(text):
    """The left column of the legend."""
    legend = text.partition("\nLegend\n")[2]
    return {re.split(" {2,}", line.strip())[0] for line in legend.splitlines()
            if re.match(r"  \S", line)}


@pytest.mark.parametrize("words, expected", [
    (("source", "Money.Times"), {"^^^", "N B"}),
    (("source", "Cart.Total"), {"^^^", "N B", "mixed", "as METHOD", "has exception handling",
                                "target not direct", "Inlinee is marked as no inline"}),
    (("why", "Cart.Total"), {"N B", "IL_nnnn", "mixed", "as METHOD", "up to N%"}),
    (("tree", "Cart.Total"), {"IL_nnnn", "[TYPE]", "guarded", "does not return"}),
    (("il", "Cart.Total"), {"[foreach]", "has exception handling"}),
    (("top",), {"unprofitable inline", "has exception handling"}),
])
def test_the_legend_explains_what_is_shown(shop, words, expected):
    assert expected <= terms_in(shop(*words))


def test_the_legend_explains_nothing_else(shop):
    assert terms_in(shop("why", "Money.Times")) == {"N B"}


def test_lists_of_calls_have_headings(shop):
    headings = re.findall(r"^Calls (\w+) it\n  LINE:COL +VERDICT +(\w+)",
                          shop("why", "Money.Times"), re.MULTILINE)
    assert headings == [("in", "CALLEE"), ("to", "CALLER")]


def test_calls_without_a_verdict_are_counted_and_not_listed(lab):
    inlinewatch("import", lab.trace(dotnet.build("Explained", runtime=8)), "--db", lab.db)
    question = ("why", "Cart.Total(int)", "--db", lab.db)
    calls = json.loads(inlinewatch(*question, "--format", "json").stdout)["methods"][0]["calls"]
    text = inlinewatch(*question).stdout.partition("Calls to it")[0]
    assert len(calls) > 3 and f"{len(calls)} calls have no verdict" in text
    assert "no data" not in text


def test_many_listings_share_one_legend():
    text = inlinewatch("analyze", dotnet.build("Explained").dll, "--only", "Cart.*").stdout
    assert text.count(" IL bytes") > 1 and text.count("\nLegend\n") == 1


def test_advice_does_not_ask_for_an_attribute_that_is_there(shop):
    """Tax.On has AggressiveInlining."""
    text = " ".join(shop("why", "Tax.On").split())
    assert "move the try block" in text and "Mark the callee" not in text


def test_a_filter_that_leaves_nothing_does_not_deny_other_changes(shop):
    assert "regression" in shop("diff")
    assert "No changes of the kinds asked for." in shop("diff", "--kind", "improvement")
