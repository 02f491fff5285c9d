// One change: what to do, and the old and the new source side by side.
import { adviceOf } from "./advice.js";
import { alignLines } from "./diff.js";
import { div, element, span } from "./dom.js";
import { buildName, cpuShare, fileAndLine, ilLabel, number, shortName } from "./format.js";
import { badge, card, doubtLabel, empty, lineLink, methodLink, notice, picker, table } from "./parts.js";
import { noSourceNotice, sourcePane } from "./source.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./replies").Change} Change */
/** @typedef {import("./replies").Evidence} Evidence */
/** @typedef {import("./replies").Source} Source */
/** @typedef {import("./comparison.js").Pair} Pair */
/** @typedef {Parameters<typeof sourcePane>[2]} Lines */

const EVIDENCE_SHOWN = 200;

/**
 * By samples or, without any, a call in a loop first.
 * @param {Evidence[]} evidence
 */
function hottestFirst(evidence) {
	return evidence.toSorted((a, b) =>
		(b.cpu_samples ?? 0) - (a.cpu_samples ?? 0) || Number(b.in_loop) - Number(a.in_loop));
}

/**
 * @param {Source[]} sources The old one and the new one.
 * @param {string} role
 * @param {Pair} pair
 * @param {Evidence} [site] The call to single out.
 */
function sides([before, after], role, { from, to }, site) {
	// Without the old text, nothing says which lines are new.
	const isUnknown = before.no_source && before.il_size !== null;
	const { left, right } = alignLines(isUnknown ? after.lines : before.lines, after.lines);
	const call = site?.callsite ?? undefined;
	/** @type {(when: string, build: typeof to, source: Source, lines: Lines) => Node} */
	const side = (when, build, source, lines) => {
		const missing = source.il_size === null ? empty("Not in this build.") : noSourceNotice(source);
		return div(when.toLowerCase(), element("h3", {}, `${when}: ${buildName(build)}`),
			source.no_source ? missing : sourcePane(source, `${role}, ${when}`, lines));
	};
	return div("sides", side("Before", from, before, { ...left, sought: { call } }),
		side("After", to, after, { ...right, sought: { call, line: site?.line } }));
}

/**
 * @param {Visit} visit
 * @param {string} id Of a method.
 * @param {string} role
 * @param {Pair} pair
 * @param {Evidence} [site]
 */
async function sideBySide(visit, id, role, pair, site) {
	const sources = [pair.from, pair.to].map((build) =>
		visit.get(`v1/methods/${id}/source`, { build: build.id }));
	return Promise.all(sources).then((both) => sides(both, role, pair, site),
		(error) => notice(error.message));
}

/** @param {Evidence} site */
function siteName(site) {
	const place = fileAndLine(site) || ilLabel(site.il_offset ?? 0);
	return `${shortName(site.caller)}, ${place}${site.cpu_samples ? `, ${cpuShare(site)} of CPU` : ""}`;
}

/**
 * @param {Visit} visit
 * @param {Evidence[]} sites One row for each.
 * @param {Evidence} site
 * @param {Pair} pair
 */
async function callerCard(visit, sites, site, pair) {
	const options = [...new Set([...sites.slice(0, EVIDENCE_SHOWN), site])];
	const switcher = sites.length > 1 && picker("Site",
		options.map((each) => [each.callsite ?? "", siteName(each)]), site.callsite,
		(chosen) => visit.go({ site: chosen }));
	const title = span("", "Caller: ", methodLink(site.caller, site.caller_id, pair.to.id, site));
	return card(title, switcher, await sideBySide(visit, site.caller_id, "Caller", pair, site));
}

/** @param {Evidence} row */
function verdictChange({ verdict_before: before, verdict_after: after }) {
	return span("flip", badge(before, before ?? "absent"), " → ", badge(after, after ?? "absent"));
}

/**
 * @param {Evidence[]} evidence
 * @param {string} build
 */
function evidenceCard(evidence, build) {
	const shown = evidence.length > EVIDENCE_SHOWN
		&& span("faint", `the first ${EVIDENCE_SHOWN} of ${number(evidence.length)}`);
	return card("Where it changed", shown, table("Call sites", [
		{
			title: "Caller",
			cell: (row) => [
				methodLink(row.caller, row.caller_id, build, row),
				div("detail", lineLink(row, row.caller_id, build)),
			],
		},
		{
			title: "Compiled into", className: "minor",
			cell: (row) => methodLink(row.root, row.root_id, build),
		},
		{ title: "Verdict", cell: (row) => [verdictChange(row), doubtLabel(row)] },
	], evidence.slice(0, EVIDENCE_SHOWN)));
}

/** @param {Change} change */
function acceptanceCard({ accepted, accept_rules: rules }) {
	return !accepted && rules.length > 0
		&& card("To accept it", span("faint", "add this to the file of accepted changes"),
			div("advice", rules.map((rule) => div("", element("code", {}, rule)))));
}

/**
 * @param {Visit} visit
 * @param {Change} change
 * @param {Pair} pair
 */
export async function changeDetail(visit, change, pair) {
	const evidence = hottestFirst((await visit.get(`v1/changes/${change.id}`)).evidence);
	const sites = [...new Map(evidence.map((row) => [row.callsite, row])).values()];
	const asked = visit.choice("site", sites.map(({ callsite }) => callsite ?? ""));
	const site = sites.find(({ callsite }) => callsite === asked) ?? sites.at(0);
	const build = pair.to.id;
	visit.note({ site: site?.callsite ?? undefined });

	const [caller, callee] = await Promise.all([
		site && callerCard(visit, sites, site, pair), sideBySide(visit, change.callee_id, "Callee", pair),
	]);
	return [
		change.advice !== null && card("What to do", null, div("advice", adviceOf(change, build))),
		caller,
		card(span("", "Callee: ", methodLink(change.callee, change.callee_id, build)), null, callee),
		evidenceCard(evidence, build),
		acceptanceCard(change),
	];
}
