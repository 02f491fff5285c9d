// What changed between two builds, with the old and the new source side by side.
import { adviceOf } from "./advice.js";
import { alignLines } from "./diff.js";
import { div, element, span } from "./dom.js";
import { ago, buildName, bytes, counted, fileAndLine, number, percent } from "./format.js";
import {
	badge, card, doubtLabel, empty, facts, heading, methodLink, methodName, notice, picker,
	scopePicker, table,
} from "./parts.js";
import { sourcePane } from "./source.js";
import { noSourceNotice } from "./view_method.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./replies").Build} Build */
/** @typedef {import("./replies").Change} Change */
/** @typedef {import("./replies").Deploy} Deploy */
/** @typedef {Pick<Build, "id" | "label" | "service">} NamedBuild */
/** @typedef {{from: NamedBuild, to: NamedBuild}} Pair */

const CHANGES_READ = 500;
const EVIDENCE_SHOWN = 200;

/** Each kind borrows the look of a verdict. */
const LOOKS = new Map([["regression", "refused"], ["improvement", "inlined"], ["new_refusal", "mixed"]]);

/** @param {Change} change */
export function kindBadge({ kind }) {
	return badge(LOOKS.get(kind) ?? "unreported", kind.replace("_", " "));
}

/** @param {Change} change */
function sizeChange({ il_size_before: before, il_size_after: after }) {
	return before && after && before !== after ? `${number(before)} → ${bytes(after)}` : bytes(after);
}

/** @param {Change} change */
function causeOf({ cause, target_before: before, target_after: after }) {
	return before ?? after ? `${cause}: ${before ?? "none"} → ${after ?? "none"}` : cause;
}

/** @param {{verdict_before: string | null, verdict_after: string | null}} flip */
function verdictChange({ verdict_before: before, verdict_after: after }) {
	return span("flip", badge(before, before ?? "absent"), " → ", badge(after, after ?? "absent"));
}

/**
 * @param {Visit} visit
 * @param {Change[]} changes
 * @param {Change} chosen
 */
function changeTable(visit, changes, chosen) {
	return table("Changes", [
		{
			title: "Kind",
			cell: (change) => [
				kindBadge(change), doubtLabel(change),
				change.suspected_kind
					&& div("detail", `suspected ${change.suspected_kind.replace("_", " ")}`),
				change.accepted && div("detail", "accepted"),
			],
		},
		{
			title: "Callee",
			cell: (change) => [
				element("a", {
					href: visit.with({ change: change.id }), id: `change-${change.id}`,
					"aria-current": change === chosen ? "true" : null,
				}, methodName(change.callee)),
				div("detail", causeOf(change)),
			],
		},
		{
			title: "Where", className: "minor whole",
			cell: ({ file, line, callee_file: calleeFile, callee_line: calleeLine }) => [
				file && div("", span("faint", "call "), fileAndLine({ file, line })),
				calleeFile && div("", span("faint", "callee "),
					fileAndLine({ file: calleeFile, line: calleeLine })),
			],
		},
		{ title: "Reason", className: "minor", cell: (c) => c.reason_after ?? c.reason_before },
		{ title: "IL", className: "number minor", cell: sizeChange },
		{ title: "Sites", className: "number", cell: (change) => number(change.sites) },
		{ title: "CPU", className: "number minor", cell: (change) => percent(change.cpu_share) },
	], changes);
}

/**
 * @param {Visit} visit
 * @param {string} role
 * @param {import("./replies").Named} method
 * @param {Pair} pair
 */
async function sideBySide(visit, role, { id, name }, { from, to }) {
	/** @type {import("./replies").Source[]} */
	const [before, after] = await Promise.all([from, to].map((build) =>
		visit.get(`v1/methods/${id}/source`, { build: build.id })));
	// Without the old text, nothing says which lines are new.
	const isUnknown = before.no_source && before.il_size !== null;
	const { left, right } = alignLines(isUnknown ? after.lines : before.lines, after.lines);
	/** @type {(when: string, build: NamedBuild, source: typeof before, diff: typeof left) => Node} */
	const side = (when, build, source, diff) => {
		const missing = source.il_size === null ? empty("Not in this build.") : noSourceNotice(source);
		return div(when.toLowerCase(), element("h3", {}, `${when}: ${buildName(build)}`),
			source.no_source ? missing : sourcePane(source, `${role}, ${when}`, diff).node);
	};
	return card(span("", `${role}: `, methodLink(name, id, to.id)), null,
		div("sides", side("Before", from, before, left), side("After", to, after, right)));
}

/**
 * @param {Visit} visit
 * @param {Change} chosen
 * @param {Pair} pair
 */
async function changeDetail(visit, chosen, pair) {
	/** @type {import("./replies").ChangeDetail} */
	const { evidence } = await visit.get(`v1/changes/${chosen.id}`);
	const build = pair.to.id;
	const callers = evidence.slice(0, 1).map(({ caller_id: id, caller: name }) =>
		sideBySide(visit, "Caller", { id, name }, pair));
	const sources = await Promise.all([
		sideBySide(visit, "Callee", { id: chosen.callee_id, name: chosen.callee }, pair), ...callers,
	]);
	const sites = table("Call sites", [
		{
			title: "Caller",
			cell: (row) => [methodLink(row.caller, row.caller_id, build), div("detail", fileAndLine(row))],
		},
		{
			title: "Compiled into", className: "minor",
			cell: (row) => methodLink(row.root, row.root_id, build),
		},
		{ title: "Verdict", cell: (row) => [verdictChange(row), doubtLabel(row)] },
	], evidence.slice(0, EVIDENCE_SHOWN));
	const shown = evidence.length > EVIDENCE_SHOWN
		&& span("faint", `the first ${EVIDENCE_SHOWN} of ${number(evidence.length)}`);
	const advice = chosen.advice !== null && card("What to do", null, div("advice", adviceOf(chosen, build)));
	const rules = !chosen.accepted && chosen.accept_rules.length > 0
		&& card("To accept it", span("faint", "add this to the file of accepted changes"),
			div("advice", chosen.accept_rules.map((rule) => div("", element("code", {}, rule)))));
	return [advice, ...sources, card("Where it changed", shown, sites), rules];
}

/** @param {import("./replies").Comparison} comparison */
function upgradeSummary({ packages, totals, runtime_before: before, runtime_after: after }) {
	if (packages.length === 0 && before === after) {
		return [];
	}
	/** @type {[string, Exclude<keyof import("./replies").AssemblyTotal, "assembly">][]} */
	const kinds = [
		["Regressions", "regressions"], ["New refusals", "new_refusals"],
		["Improvements", "improvements"], ["Drift", "drift"],
	];
	const runtime = before === after
		? [] : [{ package: ".NET", version_before: before, version_after: after }];
	const versions = table("Versions", [
		{ title: "Package", cell: (row) => row.package },
		{ title: "Before", cell: (row) => row.version_before ?? "unknown" },
		{ title: "After", cell: (row) => row.version_after ?? "unknown" },
	], [...runtime, ...packages]);
	const byAssembly = table("Changes by assembly", [
		{ title: "Callee's assembly", cell: (row) => row.assembly ?? "unknown" },
		...kinds.map(([title, key]) => ({
			title, className: "number", cell: (/** @type {typeof totals[0]} */ row) => number(row[key]),
		})),
	], totals);
	return [div("split", card("Upgraded", null, versions),
		totals.length > 0 && card("By assembly", null, byAssembly))];
}

/**
 * @param {Visit} visit
 * @param {Pair} pair
 */
export async function comparisonContent(visit, pair) {
	/** @type {import("./replies").Comparison} */
	const comparison = await visit.get("v1/changes", {
		service: pair.to.service, from: pair.from.id, to: pair.to.id, scope: visit.parameters.scope,
		limit: CHANGES_READ,
	});
	const { items, runtime_before: before, runtime_after: after } = comparison;
	const chosen = items.find(({ id }) => id === visit.parameters.change) ?? items.at(0);
	const sites = counted(comparison.sites_before, "own call site");
	return [
		facts(`${number(comparison.sites_compared)} of ${sites} compared`,
			before !== after && `the runtime changed from ${before} to ${after}`),
		comparison.warning && notice(comparison.warning),
		comparison.gap_detail && notice(comparison.gap_detail),
		...upgradeSummary(comparison),
		card((comparison.next ? "The first " : "") + counted(items.length, "change"), null,
			chosen ? changeTable(visit, items, chosen)
				: empty(`No compared call changed its verdict. ${comparison.coverage.summary}`)),
		...(chosen ? await changeDetail(visit, chosen, pair) : []),
	];
}

/**
 * The latest build comes first, and then the previous one.
 * @param {Build[]} builds
 * @param {Deploy[]} deploys Newest first.
 */
function inOrderOfDeploys(builds, deploys) {
	const byId = new Map(builds.map((build) => [build.id, build]));
	const ids = new Set([...deploys.map(({ build }) => build), ...byId.keys()]);
	return [...ids].flatMap((id) => byId.get(id) ?? []);
}

/**
 * @param {Visit} visit
 * @returns {Promise<import("./visit.js").View>}
 */
export async function changesView(visit) {
	const newestFirst = { order: "desc", limit: 10000 };
	/** @type {[{items: Build[]}, {items: Deploy[]}]} */
	const [stored, { items: deploys }] = await Promise.all([
		visit.get("v1/builds", newestFirst), visit.get("v1/deploys", newestFirst),
	]);
	const items = inOrderOfDeploys(stored.items, deploys);
	/** @param {string | undefined} service */
	const buildsOf = (service) => items.filter((build) => build.service === service);
	const services = [...new Set(items.map((build) => build.service))];
	const service = items.find(({ id }) => id === visit.parameters.to)?.service
		?? visit.parameters.service ?? services.find((name) => buildsOf(name).length > 1) ?? services[0];
	const builds = buildsOf(service);
	const to = builds.find(({ id }) => id === visit.parameters.to) ?? builds[0];
	const replaced = deploys.find(({ build }) => build === to?.id)?.previous_build;
	const from = builds.find(({ id }) => id === visit.parameters.from)
		?? builds.find(({ id }) => id === replaced)
		?? builds[builds.indexOf(to) + 1] ?? builds.find((build) => build !== to);
	const servicePicker = services.length > 0 && picker("Service", services.map((name) => [name, name]),
		service, (name) => visit.go({ service: name, from: undefined, to: undefined, change: undefined }));
	if (!from) {
		const text = "Changes appear here once a second build of the service has run.";
		const content = [heading("Changes", servicePicker), card("No deploy yet", null, empty(text))];
		return { title: "Changes", content };
	}
	const chosen = { from: from.id, to: to.id, change: undefined };
	/** @type {[string, string][]} */
	const options = builds.map((build) => [build.id, `${buildName(build)}, ${ago(build.first_seen)}`]);
	return {
		title: "Changes",
		content: [
			heading("Changes", servicePicker,
				picker("From", options, from.id, (id) => visit.go({ ...chosen, from: id })),
				picker("To", options, to.id, (id) => visit.go({ ...chosen, to: id })),
				scopePicker(visit)),
			...await comparisonContent(visit, { from, to }),
		],
	};
}
