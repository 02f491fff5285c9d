// What changed between two builds: the list, and beneath it the change that is chosen.
import { changeDetail } from "./change_detail.js";
import { div, element, span } from "./dom.js";
import { bytes, counted, number, percent } from "./format.js";
import { badge, card, doubtLabel, empty, facts, lineLink, methodName, notice, originNote, table }
	from "./parts.js";
import { Slot } from "./slot.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./replies").Change} Change */
/** @typedef {import("./replies").Comparison} Comparison */
/** @typedef {Pick<import("./replies").Build, "id" | "label" | "service">} NamedBuild */
/** @typedef {{from: NamedBuild, to: NamedBuild}} Pair */

const CHANGES_READ = 500;
const RANKING = "Within a kind, by the share of the new build's CPU time; small callees count for more";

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

/**
 * @param {Change} change
 * @param {string} build
 */
function placesOf(change, build) {
	const { callee_file: file, callee_line: line } = change;
	const call = change.sites > 1 ? "first call " : "call ";
	return [
		change.file && div("", span("faint", call), lineLink(change, change.call_method_id, build)),
		file && div("", span("faint", "callee "), lineLink({ file, line }, change.callee_id, build)),
	];
}

/**
 * @param {Visit} visit
 * @param {Comparison} comparison
 */
function changeTable(visit, { items, to: build }) {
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
					href: visit.with({ change: change.id, site: undefined }), id: `change-${change.id}`,
					"aria-current": change.id === visit.parameters.change ? "true" : null,
				}, methodName(change.callee)),
				div("detail", causeOf(change)),
				div("detail narrow-only", placesOf(change, build)),
			],
		},
		{ title: "Where", className: "minor whole", cell: (change) => placesOf(change, build) },
		{ title: "Reason", className: "minor", cell: (c) => c.reason_after ?? c.reason_before },
		{ title: "IL", className: "number minor", cell: sizeChange },
		{ title: "Sites", className: "number", cell: (change) => number(change.sites) },
		{ title: "Callee's CPU", className: "number minor", cell: (change) => percent(change.cpu_share) },
	], items);
}

/** @param {Comparison} comparison */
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
 * @param {Comparison} comparison
 */
function overview(visit, comparison) {
	const { items, runtime_before: before, runtime_after: after } = comparison;
	const sites = counted(comparison.sites_before, "own call site");
	const { change: asked } = visit.parameters;
	const origin = originNote({ origin: comparison.origin_after });
	// A report lists only some kinds.
	const isFiltered = comparison.kinds !== null || comparison.totals.some(({ drift }) => drift > 0);
	const none = isFiltered ? "No change is of a kind listed here." : "No compared call changed its verdict.";
	return [
		facts(`${number(comparison.sites_compared)} of ${sites} compared`,
			before !== after && `the runtime changed from ${before} to ${after}`),
		...[origin, comparison.warning, comparison.gap_detail].map((text) => text && notice(text)),
		comparison.from === comparison.to && notice("From and To are the same build."),
		asked && !items.some(({ id }) => id === asked)
			&& notice("The change that the address names is not in this list."),
		...upgradeSummary(comparison),
		card((comparison.next ? "The first " : "") + counted(items.length, "change"),
			items.some(({ cpu_share: share }) => share !== null) && span("faint minor", RANKING),
			items.length > 0 ? changeTable(visit, comparison)
				: empty(`${none} ${comparison.coverage.summary}`)),
	];
}

export class ComparisonPanel {
	list = new Slot();
	detail = new Slot();
	nodes = [this.list.node, this.detail.node];

	/**
	 * @param {Visit} visit
	 * @param {Pair} pair
	 */
	constructor(visit, pair) {
		this.visit = visit;
		this.pair = pair;
	}

	async refresh() {
		const { visit, pair } = this;
		/** @type {Comparison} */
		const comparison = await visit.get("v1/changes", {
			service: pair.to.service, from: pair.from.id, to: pair.to.id, scope: visit.parameters.scope,
			limit: CHANGES_READ,
		});
		visit.note({ change: visit.parameters.change ?? comparison.items.at(0)?.id });
		const chosen = comparison.items.find(({ id }) => id === visit.parameters.change);
		this.list.update(comparison, () => overview(visit, comparison));

		// New samples alone are no reason to fetch the source again, but a failed request is.
		const state = [chosen?.id, chosen?.sites, chosen?.advice, chosen?.accepted, visit.failures];
		if (!this.detail.shows(state)) {
			const detail = chosen ? await changeDetail(visit, chosen, pair) : [];
			this.detail.update(state, () => detail);
		}
	}
}
