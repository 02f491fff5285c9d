// Findings, to sort and to filter.
import { adviceOf } from "./advice.js";
import { div, element, setChildren, span } from "./dom.js";
import { bytes, counted, cpuShare, fileAndLine, number } from "./format.js";
import { card, coverageNotice, empty, heading, methodLink, picker, scopePicker, table }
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

/** @param {import("./replies").Finding} finding */
export function findingSubject({ caller, caller_id: callerId, callee, callee_id: calleeId, build }) {
	return [
		callee && methodLink(callee, calleeId, build),
		callee && caller && span("faint", " in "),
		caller && methodLink(caller, callerId, build),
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
			...adviceOf(f, f.build),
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
		key: "cpu", title: "CPU", className: "number", largestFirst: true,
		value: (f) => f.cpu_share ?? -1, cell: cpuShare,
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
			const { caller, callee, file, reason, message } = finding;
			const text = [finding.rule, caller, callee, file, reason, message].join(" ").toLowerCase();
			return (!rule || finding.rule === rule) && words.every((word) => text.includes(word));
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
	const { service, scope, rule } = visit.parameters;
	/** @type {[{items: import("./replies").Service[]}, {items: Finding[]}, {items: Coverage[]}]} */
	const [services, { items }, coverage] = await Promise.all([
		visit.get("v1/services", { limit: 1000 }),
		visit.get("v1/findings", { service, scope, limit: FINDINGS_READ }),
		visit.get("v1/coverage", { service }),
	]);
	const list = new FindingList(visit, items);
	/** @type {(names: string[]) => [string, string][]} */
	const anyOf = (names) => ["", ...new Set(names)].map((name) => [name, name || "any"]);
	return {
		title: "Findings",
		content: [
			heading("Findings",
				picker("Service", anyOf(services.items.map(({ name }) => name)), service,
					(name) => visit.go({ service: name, rule: undefined })),
				scopePicker(visit),
				picker("Rule", anyOf(items.map((item) => item.rule)), rule,
					(name) => list.change({ rule: name })),
				list.filterField()),
			card("In the latest builds", list.count, list.node, coverage.items.map(coverageNotice)),
		],
	};
}
