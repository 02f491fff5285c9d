// Findings, to sort and to filter.
import { adviceOf } from "./advice.js";
import { div, element, setChildren, span } from "./dom.js";
import { bytes, counted, cpuShare, fileAndLine, number, percent } from "./format.js";
import { card, coverageNotice, empty, heading, methodLink, notice, picker, scopePicker, table }
	from "./parts.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./replies").Coverage} Coverage */
/** @typedef {import("./replies").Finding & {rank: number}} Finding */
/**
 * @typedef {import("./parts.js").Column<Finding>
 *   & {key: string, value: (finding: Finding) => string | number, largestFirst?: boolean}} Column
 */

const FINDINGS_READ = 10000;
const PAGE_ROWS = 200;
const SITES_SHOWN = 5;

/** @param {import("./replies").Finding} finding */
export function findingSubject({ caller, caller_id: callerId, callee, callee_id: calleeId, build }) {
	return [
		callee && methodLink(callee, calleeId, build),
		callee && caller && span("faint", " in "),
		caller && methodLink(caller, callerId, build),
	];
}

/**
 * The row itself names a sole site.
 * @param {Finding} finding
 */
function siteList({ sites, site_count: count, callee, build }) {
	const rows = sites.slice(0, SITES_SHOWN).map((site) => div("detail",
		site.callee === callee ? "Called in " : `${site.callee} is called in `,
		methodLink(site.caller ?? "?", site.caller_id, build),
		site.file !== null && ` at ${fileAndLine(site)}`,
		site.cpu_samples ? `, ${cpuShare(site)} of CPU` : null));
	return count > 1 && div("sites", rows,
		count > SITES_SHOWN && div("detail", `and at ${number(count - SITES_SHOWN)} more`));
}

/**
 * What the order rests on, and what is left out.
 * @param {import("./replies").Findings} reply
 */
export function rankingNotices({ sampling, cold_omitted: cold }) {
	return [
		cold > 0 && empty(`Code that ran once or hardly at all has ${counted(cold, "more finding")}.`),
		...sampling.map((row) => (row.startup_dominates ? notice : empty)(row.summary)),
	];
}

/** @type {Column[]} */
const COLUMNS = [
	{ key: "rank", title: "#", className: "number", value: (f) => f.rank, cell: (f) => f.rank },
	{
		key: "rule", title: "Rule", className: "minor", value: (f) => f.rule,
		cell: (f) => span("tag", f.rule),
	},
	{
		key: "call", title: "Call", value: (f) => f.callee ?? f.caller ?? "",
		cell: (f) => [
			div("", findingSubject(f)), div("reason", f.reason ?? f.message),
			...adviceOf(f, f.build), siteList(f),
		],
	},
	{
		key: "place", title: "Where", className: "minor whole",
		value: (f) => `${f.service} ${fileAndLine(f)}`,
		cell: (f) => [div("", fileAndLine(f)), div("detail", f.service)],
	},
	{
		key: "size", title: "IL", className: "number minor", largestFirst: true,
		value: (f) => f.callee_il_size ?? -1, cell: (f) => bytes(f.callee_il_size),
	},
	{
		key: "cpu", title: "Callee's CPU", className: "number minor", largestFirst: true,
		value: (f) => f.total_cpu_share ?? -1,
		cell: ({ total_cpu_share: share, total_cpu_samples: samples }) =>
			[div("", percent(share)), samples !== null && div("detail", counted(samples, "sample"))],
	},
	{
		key: "cost", title: "Cost of calling", className: "number", largestFirst: true,
		value: (f) => f.call_seconds ?? f.call_share ?? -1,
		cell: ({ call_share: share, call_seconds: seconds }) =>
			[div("", percent(share)), seconds !== null && div("detail", `${seconds.toFixed(3)}\u00a0s`)],
	},
];

/**
 * @param {Finding[]} findings
 * @param {Visit["parameters"]} parameters
 */
function select(findings, { rule, filter = "", sort, order }) {
	const words = filter.toLowerCase().split(/\s+/);
	const { value } = COLUMNS.find(({ key }) => key === sort) ?? COLUMNS[0];
	const collator = new Intl.Collator("en", { numeric: true });
	/** @type {(a: string | number, b: string | number) => number} */
	const compare = (a, b) =>
		(typeof a === "string" ? collator.compare(a, String(b)) : a - Number(b));
	return findings
		.filter((finding) => {
			const { rules, sites, reason, message } = finding;
			const names = sites.flatMap(({ caller, callee, file }) => [caller, callee, file]);
			const text = [...rules, ...names, reason, message].join(" ").toLowerCase();
			return (!rule || rules.includes(rule)) && words.every((word) => text.includes(word));
		})
		.sort((a, b) => compare(value(a), value(b)) * (order === "desc" ? -1 : 1));
}

export class FindingList {
	node = div("");
	count = span("faint");

	/**
	 * @param {Visit} visit
	 * @param {import("./replies").Finding[]} findings The costliest first.
	 */
	constructor(visit, findings) {
		this.visit = visit;
		this.findings = findings.map((finding, index) => ({ ...finding, rank: index + 1 }));
		this.show();
	}

	/** @param {Visit["parameters"]} changes */
	change(changes) {
		this.visit.note(changes);
		this.show();
	}

	/**
	 * @param {Column} column
	 * @returns {Column}
	 */
	sortable(column) {
		const { sort = "rank", order } = this.visit.parameters;
		const current = column.key === sort;
		const id = `sort-${column.key}`;
		const click = () => {
			const descending = current ? order !== "desc" : column.largestFirst;
			this.change({ sort: column.key, order: descending ? "desc" : undefined });
			document.getElementById(id)?.focus();
		};
		const direction = order === "desc" ? "descending" : "ascending";
		return {
			...column,
			title: element("button", { type: "button", id, click }, column.title),
			sorted: current ? direction : undefined,
		};
	}

	filterField() {
		const { filter } = this.visit.parameters;
		const input = element("input", { type: "search", value: filter, placeholder: "name or reason" });
		input.addEventListener("input", () => this.change({ filter: input.value }));
		return element("label", { class: "picker" }, "Filter", input);
	}

	show(limit = PAGE_ROWS) {
		const rows = select(this.findings, this.visit.parameters);
		const more = element("button", { type: "button", click: () => this.show(limit + PAGE_ROWS) },
			"Show more");
		const none = this.findings.length > 0
			? "No finding passes these filters."
			: "No findings in the code that could be judged.";
		this.count.textContent = rows.length === this.findings.length
			? counted(rows.length, "finding")
			: `${number(rows.length)} of ${number(this.findings.length)}`;
		setChildren(this.node, rows.length === 0 ? empty(none) : [
			table("Findings", COLUMNS.map((column) => this.sortable(column)), rows.slice(0, limit)),
			rows.length > limit && div("pane-tools", more),
		]);
	}
}

/**
 * @param {Visit} visit
 * @returns {Promise<import("./visit.js").View>}
 */
export async function findingsView(visit) {
	const { service, scope, rule, cold } = visit.parameters;
	/** @type {[{items: import("./replies").Service[]}, import("./replies").Findings, {items: Coverage[]}]} */
	const [services, reply, coverage] = await Promise.all([
		visit.get("v1/services", { limit: 1000 }),
		visit.get("v1/findings", { service, scope, cold, limit: FINDINGS_READ }),
		visit.get("v1/coverage", { service }),
	]);
	const list = new FindingList(visit, reply.items);
	/** @type {(names: string[]) => [string, string][]} */
	const anyOf = (names) => ["", ...new Set(names)].map((name) => [name, name || "any"]);
	return {
		title: "Findings",
		content: [
			heading("Findings",
				picker("Service", anyOf(services.items.map(({ name }) => name)), service,
					(name) => visit.go({ service: name, rule: undefined })),
				scopePicker(visit),
				picker("Rule", anyOf(reply.items.flatMap((item) => item.rules)), rule,
					(name) => list.change({ rule: name })),
				picker("Cold", [["", "left out"], ["true", "listed"]], cold,
					(choice) => visit.go({ cold: choice })),
				list.filterField()),
			card("In the latest builds", list.count, list.node, rankingNotices(reply),
				coverage.items.map(coverageNotice)),
		],
	};
}
