"""Runs every example of the README, docs/ and the man pages, on a host where demo/ is deployed.

A new example needs an entry in RUN or SLOW, or in ELSEWHERE if another test does what it shows.
"""
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import dotnet, manual, promises, shop
from harness.child import run
from harness.example_checks import (Reader, daemon, fleet_schema, fleet_sql, follower, prometheus,
                                    rules, settings, shell, sql, transcript)
from harness.paths import BUILD, ROOT
from harness.waiting import wait_for
from harness.watching import needs_namespaces

# What the demo is there to show, as each kind of report puts it.
REFUSAL = r"refused +Shop\.Tax\.On\(Money, int\).*has exception handling"
MARKED = r"\^\^ refused .*has exception handling"
FINDING = r"warning IW001: Shop\.Tax\.On"
REGRESSION = r"^regression: Shop\.Tax\.On\(Money, int\)"
LISTING = r"call .*Shop\.Tax:On.*has exception handling"
ROW = r'"callee": ?"Shop\.Tax\.On\(Money, int\)"'
COPY = f"sqlite3 -readonly {shop.DATABASE} \"VACUUM INTO 'copy.db'\""


def with_ilspycmd(reader, text):
    tool = dotnet.tool("ilspycmd").copy_to(reader.path("ilspy"))
    reader.path("ilspycmd").write_text(
        f'#!/bin/sh\nexec dotnet exec --roll-forward Major ilspy/{tool.dll.name} "$@"\n')
    reader.path("ilspycmd").chmod(0o755)
    shell("class Cart", "speedscope", "DoDecompile",
          before="PATH=$PATH:. DOTNET_TieredCompilation=1", after="cat ilspy.json")(reader, text)


def through_the_port(reader, text):
    """With no folder for a socket of its own, the port is the only way to reach the program."""
    child = reader.start(f"echo pid $$; SHOP_SERVES=1 INLINEWATCH_SERVICE=shop TMPDIR=/missing "
                         f"INLINEWATCH_BUILD={shop.NEW} {text} exec dotnet Shop.dll")
    pid = child.expect(r"^pid (\d+)\n")[1]
    wait_for(lambda: reader.host.items(f"/v1/processes?pid={pid}&state=attached"), "the attach")


def in_project(check):
    def with_sources(reader, text):
        for file in reader.path(".").glob("Shop.*"):
            file.unlink()
        shutil.copy(ROOT / "demo" / "Shop.csproj", reader.path("."))
        for name, source in shop.sources(shop.NEW).items():
            reader.path(name).write_text(source)
        check(reader, text)
    return with_sources


# (page, a part of one example): how to run it.
RUN = {
    ("README.md", "curl 'http://127.0.0.1:8185/v1/why"): shell(REFUSAL),
    ("README.md", "$ inlinewatch source"): transcript,
    ("README.md", "inlinewatch ps"): shell(
        "shop .* attached +full", REFUSAL, MARKED, FINDING, REGRESSION, status=1),
    ("README.md", "inlinewatch run"): shell("pricing carts", FINDING, MARKED, FINDING),
    ("changes.md", "$ inlinewatch diff"): transcript,
    ("changes.md", "$ inlinewatch findings"): transcript,
    ("changes.md", "must stay flat"): rules(0, "3 ok, 0 failed"),
    ("changes.md", "the catch is worth it"): shell(
        r"^regression \(accepted\): Shop\.Tax\.On",
        within="inlinewatch diff --fail-on regression --accept - <<'END'\n{}\nEND"),
    ("changes.md", "./load-test.sh"): shell(
        "pricing carts", REGRESSION, status=1,
        before=r"""printf '#!/bin/sh\ndotnet "$1"\n' >load-test.sh
                   chmod +x load-test.sh; touch accepted.rules"""),
    ("changes.md", "inlinewatch analyze"): shell(
        REGRESSION, status=1, before="touch accepted.rules"),
    ("coverage.md", "inlinewatch coverage"): shell(r"^Judged \d+ of \d+ call sites"),
    ("dashboards.md", "/v1/timeseries"): shell('"group": ?"has exception handling"'),
    ("dashboards.md", "after=$cursor"): follower(ROW),
    ("database.md", "count(*) FROM decisions"): shell(r"^has exception handling\|[1-9]"),
    ("database.md", "FROM callsites"): sql(r"Cart\.cs\|\d+\|Shop\.Tax\.On.*has exception handling"),
    ("database.md", "ORDER BY compilation DESC"): sql(r"^\d{4}-\d\d-\d\dT[\d:.]+Z\|.+\|"),
    ("database.md", "max_age"): settings("max_age = 90d", f"max_size = {2 * 1024 ** 3}"),
    ("database.md", "VACUUM INTO"): shell(
        REGRESSION, after="inlinewatch diff --db inlinewatch/*.db"),
    ("explanations.md", "$ inlinewatch source"): transcript,
    ("operations.md", "diagnostic_port"): settings("diagnostic_port = /run/inlinewatch/port"),
    ("sampling.md", "sample_hz"): settings("sample_hz = 19"),
    ("inlinewatch.1", "inlinewatch why"): shell(REFUSAL),
    ("inlinewatch.1", "inlinewatch decisions"): follower(r"Shop\.Tax\.On"),
    ("inlinewatch.1", "sites.csv"): shell(
        "id,service,", r'"Shop\.Tax\.On\(Money, int\)".*,refused,', after="cat sites.csv"),
    ("inlinewatch-analyze.1", "--label old"): shell(REGRESSION, status=1),
    ("inlinewatch-api.7", "curl"): shell(REFUSAL, ROW, r"Shop\.Cart\.Add.*List<T>\.Add\(T\)"),
    ("inlinewatch-convert.1", "TplEventSource"): shell(
        r"\tjit\tJIT\t", after="inlinewatch convert tasks.nettrace",
        within="inlinewatch record --providers inlining,{} -o tasks.nettrace -- dotnet Shop.dll"),
    ("inlinewatch-convert.1", "inlinewatch convert"): shell(*[r"^[\d.]+\tJIT\t\S+"] * 10),
    ("inlinewatch-diff.1", "file(line,column)"): shell(
        r"^\S+\(\d+,\d+\): warning IW\d+: \S", within="inlinewatch findings # {}"),
    ("inlinewatch-diff.1", "Edit method"): shell(
        r"Edit Shop\.\S.* at \S+:\d+ \[\w+\]$", within="inlinewatch findings # {}"),
    ("inlinewatch-diff.1", "inlined CALLER"): shell(
        "inlined Cart.Total -> Tax.On", status=1,
        within="echo '{}' | sed 's/CALLER/Cart.Total/; s/CALLEE/Tax.On/' | inlinewatch check -"),
    ("inlinewatch-diff.1", "inlinewatch diff"): shell(REGRESSION),
    ("inlinewatch-diff.1", "inlinewatch findings"): shell(FINDING),
    ("inlinewatch-import.1", "DotNETRuntime"): shell(
        FINDING, after="inlinewatch import own.nettrace",
        within="DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath=own.nettrace "
               "DOTNET_EventPipeConfig={} dotnet Shop.dll"),
    ("inlinewatch-import.1", "--label old"): shell(REGRESSION),
    ("inlinewatch-import.1", "--assemblies publish"): shell(
        FINDING, before=f"cp -r /srv/shop/{shop.NEW} publish"),
    ("inlinewatch-record.1", "--pid"): shell(
        "DotNETRuntimeRundown", before="rm shop.nettrace",
        after="inlinewatch import --stats shop.nettrace"),
    ("inlinewatch-run.1", "--asm"): shell(LISTING, after="cat total.s"),
    ("inlinewatch.conf.5", "[watch]"): settings(
        "sample_hz = 19", "max_age = 30d", "max_size = 500000000", "listen = 0.0.0.0:8185"),
    ("inlinewatchd.8", "DOTNET_DiagnosticPorts"): through_the_port,
    ("inlinewatchd.8", "--include"): daemon(
        then="SHOP_SERVES=1 INLINEWATCH_SERVICE=shop dotnet Shop.dll"),
    ("inlinewatchd.8", "--no-attach"): daemon(before=COPY),
}
SLOW = {
    ("dashboards.md", "scrape_configs"): prometheus(),
    ("dashboards.md", "credentials_file"): prometheus(job="inlinewatch"),
    ("fleet.md", "clickhouse-client"): fleet_schema,
    ("fleet.md", "inlinewatch.shippers"): fleet_sql(None, "^web1\t"),
    ("fleet.md", "DROP PARTITION"): fleet_sql("SELECT count() FROM inlinewatch.verdicts", "^0?$"),
    ("inlinewatch-analyze.1", "--asm"): in_project(shell(MARKED, LISTING)),
    ("inlinewatch-record.1", "ilspycmd"): with_ilspycmd,
    ("inlinewatch-run.1", "dotnet run"): in_project(shell("pricing carts", REFUSAL)),
}
# (page, a part of one example, its number of lines): the test that does the same.
ELSEWHERE = {
    ("README.md", "scripts/start --demo", 2):
        "test_packaging.py::test_the_start_script_runs_the_demo",
    ("README.md", "autoreconf -i", 3): "test_packaging.py::test_a_clone_installs",
    ("README.md", "sample_hz", 4): "test_systemd.py::test_the_first_day",
    ("README.md", "--predict", 2): "test_systemd.py::test_the_first_day",
    ("README.md", "ci.db", 2): "test_ci_recipes.py::test_the_recipe_for_a_pull_request",
    ("benchmarks.md", "inlinewatch run", 1):
        "test_benchmarks.py::test_each_benchmark_is_a_service_and_the_host_is_none",
    ("benchmarks.md", "inlinewatch services", 2):
        "test_benchmarks.py::test_each_benchmark_is_a_service_and_the_host_is_none",
    ("pull-requests.md", "main.db", 2): "test_ci_recipes.py::test_the_recipe_for_a_pull_request",
    ("pull-requests.md", "ci.db", 2): "test_ci_recipes.py::test_the_recipe_for_a_pull_request",
    ("pull-requests.md", "format 1", 5): "test_ci_recipes.py::test_the_recipe_for_a_pull_request",
    ("try.md", "inlinewatch try --auto", 3): "test_try.py::test_the_worked_example",
    ("try.md", "95% INTERVAL", 2): "test_try.py::test_the_worked_example",
    ("try.md", "git apply", 2): "test_try.py::test_the_worked_example",
    **{("kubernetes.md", part, lines):
       "test_kubernetes.py::test_from_the_containerfile_to_an_answer_on_a_real_node"
       for part, lines in (("podman build", 2), ("helm install", 4), ("kubectl exec", 4))},
    ("kubernetes.md", "scrape_configs", 13):
        "test_kubernetes.py::test_prometheus_discovers_the_pod",
    ("kubernetes.md", "shipping.clickhouse", 3):
        "test_kubernetes.py::test_shipping_lets_the_fleet_name_a_regression",
    ("editors.md", "vim.lsp.config", 9): "test_editors.py::test_neovim_with_the_documented_lines",
    ("editors.md", "eglot-server-programs", 3):
        "test_editors.py::test_emacs_with_the_documented_lines",
    ("editors.md", "colorCustomizations", 4):
        "test_editors.py::test_vs_code_paints_explains_and_follows_edits",
    ("accuracy.md", "scripts/test --all", 1):
        "test_placing_accuracy.py::test_large_programs",
    ("deploys.md", "refused since", 2): "test_since.py::test_a_change_outlives_its_builds",
    ("operations.md", "sudo systemd-sysusers", 4):
        "test_systemd.py::test_privileges_under_the_unit",
    ("operations.md", "[Service]", 2): "test_systemd.py::test_life_of_the_service",
    ("sampling.md", "sudo install", 3): "test_systemd.py::test_privileges_under_the_unit",
    ("fleet.md", "<remote_servers>", 4):
        "test_fleet.py::test_the_counts_equal_the_sum_of_the_hosts",
    ("fleet.md", "INLINEWATCH_CLICKHOUSE=", 3):
        "test_ship_unit.py::test_the_unit_reads_the_daemon_and_keeps_its_credential_secret",
    ("fleet.md", "sudo systemctl enable", 1):
        "test_ship_unit.py::test_the_unit_reads_the_daemon_and_keeps_its_credential_secret",
}
EXAMPLES = list(manual.examples())


def matching(page, part, lines=None):
    return [example for example in EXAMPLES if example.page == page and part in example.text
            and lines in (None, len(example.text.splitlines()))]


@pytest.fixture(scope="module")
def host(module_lab):
    if not (BUILD / "helper").exists():
        run([ROOT / "scripts" / "build-helper", BUILD / "helper"])
    host = shop.deployed(module_lab)
    files = host.path("/srv/files")
    shutil.copytree(shop.build(shop.NEW), files)
    for name, version in (("old", shop.OLD), ("new", shop.NEW)):
        shutil.copytree(shop.build(version), files / name)
        host.run(f"inlinewatch record -o {name}.nettrace -- dotnet /srv/shop/{version}/Shop.dll",
                 "/srv/files")
    host.run("cp new.nettrace shop.nettrace; cp new.nettrace trace.nettrace; gzip new.nettrace",
             "/srv/files")
    return host


@pytest.fixture
def reader(lab, host):
    folder = Path(tempfile.mkdtemp(dir=host.path("/srv/home")))
    shutil.copytree(host.path("/srv/files"), folder, dirs_exist_ok=True)
    return Reader(lab, host, f"/srv/home/{folder.name}")


@needs_namespaces
@pytest.mark.parametrize("page, part", [
    *RUN, *(pytest.param(*key, marks=pytest.mark.slow) for key in SLOW)])
def test_example(reader, page, part):
    example, = matching(page, part)
    {**RUN, **SLOW}[page, part](reader, example.text)


def test_each_example_has_one_entry():
    entries = {key: matching(*key) for key in (*RUN, *SLOW, *ELSEWHERE)}
    assert {key: found for key, found in entries.items() if len(found) != 1} == {}
    assert [example for example in EXAMPLES if [example] not in entries.values()] == []


def test_the_other_tests_exist():
    for name in ELSEWHERE.values():
        file, _, function = name.partition("::")
        assert f"\ndef {function}(" in Path(__file__).with_name(file).read_text()


def test_commands_in_sentences_have_those_options():
    known = promises.options()
    known["inlinewatchd"].add("--worker")  # shown by ps, and not for users
    for mention in manual.mentioned_commands():
        program, *words = mention.text.split()
        named = program == "inlinewatch" and not words[0].startswith("-")
        command = f"{program} {words[0]}" if named else program
        options = known["inlinewatch why" if command == "inlinewatch" else command]
        assert {word for word in words if re.match(r"--\w", word)} <= options, mention


def test_links_lead_somewhere():
    for page in manual.MARKDOWN:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", manual.prose(page)):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall("^#+ (.*)", manual.prose(target), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
                                  for heading in headings], f"{page.name} links to #{anchor}"
