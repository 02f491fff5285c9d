"""`inlinewatch convert`, checked against TraceEvent and speedscope's schema."""
import collections
import json
import re
import tarfile

import jsonschema
import pytest

from harness import dotnet, traces
from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import PUBLIC_TRACES, cached

SPEEDSCOPE = "speedscope@1.25.0"
ILSPY = ("ilspycmd", "11.1.0.9782")  # older releases have no Start and Stop events
PROVIDERS = "inlining,Test-Spans,Test-Dynamic,Test-Arrays"
ACTIVITIES = "System.Threading.Tasks.TplEventSource:0x80:4"
TITLE = 'tab\t"quote" \u4e2d\U0001F600 \x1b[2J\x9b'


def record(lab, name, providers, command):
    path = lab.folder / f"{name}.nettrace"
    inlinewatch("record", "--providers", providers, "-o", path, "--", *command,
                env=lab.environment(dotnet.UNTIERED))
    return path


def record_spans(lab, name, providers, runtime=dotnet.CURRENT):
    program = dotnet.Program(dotnet.build("spans", runtime=6).dll, runtime)
    return record(lab, name, providers, program.command())


@pytest.fixture(scope="module")
def trace(module_lab):
    return record_spans(module_lab, "plain", PROVIDERS)


def named(spans, name):
    return [span for span in spans if span["name"] == name]


def assert_agreement_with_trace_event(trace, *providers):
    """Each event that TraceEvent lists is one edge of a span, at the same time."""
    ours = collections.defaultdict(list)
    for span in traces.spans(trace):
        if span["provider"] in providers:
            start = float(span["start_ms"])
            ours[span["provider"]].append(start)
            if span["duration_ms"]:
                ours[span["provider"]].append(start + float(span["duration_ms"]))
    theirs = collections.defaultdict(list)
    for event in traces.trace_event_list(trace, *providers):
        theirs[event["provider"]].append(event["ms"])
    assert theirs and ours.keys() == theirs.keys()
    for provider, times in theirs.items():
        assert sorted(ours[provider]) == pytest.approx(sorted(times), abs=0.001)


def test_spans_agree_with_trace_event(trace):
    assert_agreement_with_trace_event(trace, "Test-Spans", "Test-Dynamic")
    times = {(event["name"], event["first"]): event["ms"]
             for event in traces.trace_event_list(trace, "Test-Spans")}
    requests = named(traces.spans(trace), "Request")
    assert len(requests) == 20
    for span in requests:
        id = str(span["fields"]["id"])
        expected = times["Request/Stop", id] - times["Request/Start", id]
        assert float(span["duration_ms"]) == pytest.approx(expected, abs=0.001)


def test_compilations_are_spans_with_their_inlining_counts(trace):
    compilations = [span for span in traces.spans(trace) if span["kind"] == "jit"]
    expected = traces.trace_event_counts(trace)
    assert len(compilations) == expected["compilations"]
    for name in ("inlined", "refused"):
        assert sum(span["fields"][name] for span in compilations) == expected[name] > 0


@pytest.mark.parametrize("runtime", dotnet.ALL_RUNTIMES)
def test_spans_nest_across_awaits_and_keep_their_fields(lab, runtime):
    spans = traces.spans(record_spans(lab, "activities", f"{PROVIDERS},{ACTIVITIES}", runtime))
    by_id = {span["id"]: span for span in spans}
    [batch] = named(spans, "Batch")
    steps = named(spans, "Step")
    assert batch["fields"] == {"title": TITLE}
    assert [by_id[step["parent"]] for step in steps] == [batch, *steps[:2]]
    assert [step["depth"] for step in steps] == ["1", "2", "3"]
    assert by_id[named(spans, "Program.Step(int)")[0]["parent"]] == batch

    queries = named(spans, "Query")
    assert len(queries) == 20
    for query in queries:
        request = by_id[query["parent"]]
        assert (query["kind"], request["name"], request["parent"]) == ("activity", "Request", "")
        assert query["fields"] == query["stop_fields"] == request["fields"]
        assert request["fields"] == request["stop_fields"]

    assert named(spans, "Values")[0]["fields"] == {
        "flag": True, "small": -5, "wide": 65535, "least": str(-2**63), "most": str(2**64 - 1),
        "half": 0.5, "nan": "NaN", "letter": "x", "guid": "00112233-4455-6677-8899-aabbccddeeff",
        "time": "2026-03-01T09:30:00.123Z", "text": "text"}
    [load] = named(spans, "'=Load")
    assert load["duration_ms"]
    assert load["fields"] == {"ready": True, "at": {"x": 1}}
    assert named(spans, "Sizes")[0]["fields"] == {"sizes": [1, 2, 3]}
    assert named(spans, "Price")[0]["fields"] == {"price": 1.5}


def test_unpaired_events_are_reported_and_controls_are_escaped(trace):
    result = inlinewatch("convert", trace)
    assert "Test-Spans/Forgotten has 1 Start without a Stop" in result.stderr
    assert re.search(r"Test-Spans/Stray has .*1 Stop without a Start", result.stderr)
    assert re.search("shown without their fields.*: 1$", result.stderr, re.MULTILINE)
    spans = traces.parse_spans(result.stdout)
    assert [named(spans, name)[0]["kind"] for name in ("Forgotten", "Stray")] == [
        "no-stop", "no-start"]
    assert not re.search("[\x1b\x9b]", result.stdout)


def speedscope_schema():
    def fetch(folder):
        run(["npm", "pack", SPEEDSCOPE], cwd=folder)
    with tarfile.open(next(cached(SPEEDSCOPE, fetch).glob("*.tgz"))) as archive:
        return json.load(archive.extractfile("package/dist/release/file-format-schema.json"))


def test_speedscope_output_is_valid_and_holds_every_span(lab, trace):
    output = lab.folder / "out.speedscope.json"
    inlinewatch("convert", trace, "--format", "speedscope", "-o", output)
    document = json.loads(output.read_text())
    jsonschema.validate(document, speedscope_schema())

    durations = []
    for profile in document["profiles"]:
        stack = []
        times = [profile["startValue"], *(event["at"] for event in profile["events"]),
                 profile["endValue"]]
        assert times == sorted(times)
        for event in profile["events"]:
            if event["type"] == "O":
                stack.append(event)
            else:
                assert stack[-1]["frame"] == event["frame"] < len(document["shared"]["frames"])
                durations.append(event["at"] - stack.pop()["at"])
        assert not stack
    assert sorted(durations) == sorted(round(float(span["duration_ms"] or 0) * 1e6)
                                       for span in traces.spans(trace) if span["kind"] != "instant")


def test_chromium_output_holds_every_span(trace):
    document = json.loads(inlinewatch("convert", trace, "--format", "chromium").stdout)
    events = [event for event in document["traceEvents"] if event["ph"] != "M"]
    spans = traces.spans(trace)
    assert len(events) == len(spans)
    for event, span in zip(events, spans):
        assert event["ts"] == pytest.approx(float(span["start_ms"]) * 1000)
        assert event.get("dur", 0) == pytest.approx(float(span["duration_ms"] or 0) * 1000)
        assert event["args"].get("fields", {}) == span["fields"]


def test_a_bad_input_leaves_the_output_alone(lab, trace):
    output = lab.folder / "out.json"
    output.write_text("precious")
    assert "not a nettrace" in inlinewatch("convert", __file__, "-o", output, status=3).stderr
    assert "the trace itself" in inlinewatch("convert", output, "-o", output, status=2).stderr
    assert "speedscope" in inlinewatch("convert", trace, "--format", "svg", status=2).stderr
    assert output.read_text() == "precious"
    assert "No space" in inlinewatch("convert", trace, "-o", "/dev/full", status=3).stderr


def test_arrays_from_windows_read_as_in_perfview():
    trace = PUBLIC_TRACES / "eventpipe-dotnetcore5.0-win-x64-arraytypes.nettrace"
    if not trace.exists():
        pytest.skip(f"no public traces in {PUBLIC_TRACES}")
    result = inlinewatch("convert", trace)
    assert "without their fields" not in result.stderr
    assert any(isinstance(value, list) and value
               for span in traces.parse_spans(result.stdout) for value in span["fields"].values())


@pytest.mark.slow
def test_the_decompilers_events_agree_with_trace_event(lab):
    ilspy = dotnet.Program(min(dotnet.package(*ILSPY).glob("tools/**/ilspycmd.dll")))
    command = ilspy.command("--disable-updatecheck", dotnet.build("spans", runtime=6).dll)
    trace = record(lab, "ilspy", "ICSharpCode.Decompiler:0x1F:5,ICSharpCode.ILSpyX:0x3F:5", command)
    assert_agreement_with_trace_event(trace, "ICSharpCode.Decompiler", "ICSharpCode.ILSpyX")
    spans = traces.spans(trace)
    assert not [span for span in spans if span["kind"] in ("guess", "no-start", "no-stop")]
    assert sum(bool(span["duration_ms"] and span["parent"]) for span in spans) > 10
