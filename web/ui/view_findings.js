// Findings, to sort and to filter.
import { adviceOf } from "./advice.js";
import { buildOption, findBuild, runningBuilds } from "./deploys.js";
import { div, element, span } from "./dom.js";
import { buildName, bytes, counted, cpuShare, fileAndLine, number, percent } from "./format.js";
import {
	card, coverageNotice, empty, heading, isPoor, lineLink, methodLink, notice, originLabel, picker,
	scopePicker, table,
} from "./parts.js";
import { Slot } from "./slot.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./replies").Findings} Findings */
/** @typedef {import("./replies").Finding & {rank: number}} Finding */
/**
 * @typedef {import("./parts.js").Column<Finding>
 *   & {key: string, value: (finding: Finding) => string | number, largestFirst?: boolean}} Column
 */

const FINDINGS_READ = 10000;
const PAGE_ROWS = 200;
const SITES_SHOWN = 5;

/** @param {import("./replies").Finding} finding */
export function findingSubject(finding) {
	const { caller, callee, build } = finding;
	return [
		callee && methodLink(callee, finding.callee_id, build),
		callee && caller && span("faint", " in "),
		caller && methodLink(caller, finding.caller_id, build, finding),
		originLabel(finding),
	];
}

/** @param {import("./replies").Finding} finding */
export function findingPlace(finding) {
	return [finding.service, finding.file && ", ", lineLink(finding, finding.caller_id, finding.build)];
}

/**
 * The row itself names a sole site.
 * @param {Finding} finding
 */
function siteList({ sites, site_count: count, callee, build }) {
	const rows = sites.slice(0, SITES_SHOWN).map((site) => div("detail",
		site.callee === callee ? "Called in " : `${site.callee} is called in `,
		methodLink(site.caller ?? "?", site.caller_id, build, site),
		site.file !== null && [" at ", lineLink(site, site.caller_id, build)],
		site.cpu_samples ? `, ${cpuShare(site)} of CPU` : null));
	return count > 1 && div("sites", rows,
		count > SITES_SHOWN && div("detail", `and at ${number(count - SITES_SHOWN)} more`));
}

/**
 * What the order rests on, and what is left out.
 * @param {Findings} reply
 */
export function rankingNotices(reply) {
	const { items, ranked_by: rankedBy, warning, coverage, sampling, cold_omitted: cold } = reply;
	const isSaidBelow = coverage.some(({ detail, summary }) => [detail, summary].includes(warning));
	const ranking = rankedBy === "estimate"
		? "There are no CPU samples, so the order is an estimate from the rule, loops and the callee's size."
		: "The order is by an estimate of the CPU time that making the calls takes. Each share is of its "
			+ "own service's time, and services are compared by seconds.";
	return [
		warning && !isSaidBelow && notice(warning),
		items.length > 1 && empty(ranking),
		cold > 0 && empty(`Code that ran once or hardly at all has ${counted(cold, "more finding")}.`),
		...sampling.map((row) => (row.startup_dominates || row.unnamed ? notice : empty)(row.summary)),
	];
}

/** @type {Column[]} */
const COLUMNS = [
	{ key: "rank", title: "#", className: "number", value: (f) => f.rank, cell: (f) => f.rank },
	{
		key: "rule", title: "Rule", className: "minor", value: (f) => f.rule,
		cell: (f) => [span("tag", f.rule), div("detail", f.code)],
	},
	{
		key: "call", title: "Call", value: (f) => f.callee ?? f.caller ?? "",
		cell: (f) => [
			div("", findingSubject(f)), div("reason", f.reason ?? f.message),
			div("detail narrow-only", findingPlace(f)), ...adviceOf(f, f.build),
			f.trust && div("detail", f.trust), siteList(f),
		],
	},
	{
		key: "place", title: "Where", className: "minor whole",
		value: (f) => `${f.service} ${fileAndLine(f)}`,
		cell: (f) => [div("", lineLink(f, f.caller_id, f.build)), div("detail", f.service)],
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
 * All the words that its row shows.
 * @param {Finding} finding
 */
function textOf(finding) {
	const { rules, code, service, sites, reason, message, advice, remedy, edit_method: edit } = finding;
	const places = [finding, ...sites]
		.flatMap((site) => [site.caller, site.callee, site.file, fileAndLine(site)]);
	const editPlace = fileAndLine({ file: finding.edit_file, line: finding.edit_line });
	return [...rules, code, service, ...places, reason, message, advice, remedy, edit, editPlace].join(" ");
}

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
			const text = textOf(finding).toLowerCase();
			return (!rule || finding.rules.includes(rule)) && words.every((word) => text.includes(word));
		})
		.sort((a, b) => compare(value(a), value(b)) * (order === "desc" ? -1 : 1));
}

export class FindingList {
	slot = new Slot();
	count = span("faint");
	/** @type {Finding[]} */
	findings = [];

	/** @param {Visit} visit */
	constructor(visit) {
		this.visit = visit;
		visit.choice("sort", COLUMNS.map(({ key }) => key));
	}

	/** @param {import("./replies").Finding[]} findings The costliest first. */
	load(findings) {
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
		const input = element("input", { id: "filter", type: "search", value: filter });
		input.addEventListener("input", () => this.change({ filter: input.value }));
		return element("label", { class: "picker" }, "Filter", input);
	}

	show() {
		const { parameters } = this.visit;
		const limit = Number(parameters.rows) || PAGE_ROWS;
		const rows = select(this.findings, parameters);
		const shown = rows.slice(0, limit);
		const click = () => this.change({ rows: String(limit + PAGE_ROWS) });
		const more = element("button", { type: "button", click }, "Show more");
		const none = this.findings.length > 0
			? "No finding passes these filters."
			: "No findings in the code that could be judged.";
		this.count.textContent = rows.length === this.findings.length
			? counted(rows.length, "finding")
			: `${number(rows.length)} of ${number(this.findings.length)}`;
		this.slot.update([shown, none, parameters, rows.length], () => (rows.length === 0 ? empty(none) : [
			table("Findings", COLUMNS.map((column) => this.sortable(column)), shown),
			rows.length > limit && div("pane-tools", more),
		]));
	}
}

/**
 * @param {(string | undefined)[]} names
 * @returns {[string, string][]}
 */
function anyOf(names) {
	return [...new Set(["", ...names.map((name) => name ?? "")])].map((name) => [name, name || "any"]);
}

class FindingsView {
	tools = new Slot();
	notes = new Slot();
	footnotes = new Slot();

	/** @param {Visit} visit */
	constructor(visit) {
		this.visit = visit;
		this.list = new FindingList(visit);
		this.tools.node.className = "tools";
		this.notes.node.className = this.footnotes.node.className = "";
	}

	/** @returns {Promise<[string, string][]>} */
	async buildOptions() {
		const { service } = this.visit.parameters;
		if (!service) {
			return [];
		}
		/** @type {[{items: import("./replies").Build[]}, string[]]} */
		const [{ items }, running] = await Promise.all([
			this.visit.get("v1/builds", { service, order: "desc", limit: 1000 }),
			runningBuilds(this.visit, service),
		]);
		return [["", "always the latest"], ...items.map((build) => buildOption(build, running))];
	}

	/** @param {{services: string[], builds: [string, string][], rules: string[]}} offered */
	pickers({ services, builds, rules }) {
		const { visit, list } = this;
		const { service, build, rule, cold } = visit.parameters;
		return [
			picker("Service", anyOf([...services, service]), service,
				(name) => visit.go({ service: name, build: undefined, rule: undefined })),
			builds.length > 0 && picker("Build", builds, build, (id) => visit.go({ build: id })),
			scopePicker(visit),
			picker("Rule", anyOf([...rules, rule]), rule, (name) => list.change({ rule: name })),
			picker("Cold", [["", "left out"], ["true", "listed"]], cold,
				(choice) => visit.go({ cold: choice })),
		];
	}

	async refresh() {
		const { service, build, scope, cold } = this.visit.parameters;
		/** @type {[{items: import("./replies").Service[]}, [string, string][], Findings]} */
		const [services, builds, reply] = await Promise.all([
			this.visit.get("v1/services", { limit: 1000 }), this.buildOptions(),
			this.visit.get("v1/findings", { service, build, scope, cold, limit: FINDINGS_READ }),
		]);
		const rules = [...new Set(reply.items.flatMap((item) => item.rules))].sort();
		this.tools.update({ services: services.items.map(({ name }) => name), builds, rules },
			(offered) => this.pickers(offered));
		this.list.load(reply.items);
		this.notes.update({ ...reply, items: reply.items.length }, () => [
			reply.total > FINDINGS_READ && notice(`Only the first ${number(FINDINGS_READ)} are listed.`),
			...rankingNotices(reply), ...reply.coverage.filter(isPoor).map(coverageNotice),
		]);
		this.footnotes.update(reply.coverage.filter((each) => !isPoor(each)),
			(rest) => rest.map(coverageNotice));
	}
}

/**
 * @param {Visit} visit
 * @returns {Promise<import("./visit.js").View>}
 */
export async function findingsView(visit) {
	const { service, build: named } = visit.parameters;
	const build = named && await findBuild(visit, named, service);
	if (build) {
		visit.note({ service: build.service, build: build.id });
	}
	const view = new FindingsView(visit);
	const { list } = view;
	await view.refresh();
	return {
		title: "Findings",
		content: [
			heading("Findings", view.tools.node, list.filterField()),
			card(build ? `In ${buildName(build)}` : "In the latest builds", list.count, view.notes.node,
				list.slot.node, view.footnotes.node),
		],
		refresh: () => view.refresh(),
	};
}
