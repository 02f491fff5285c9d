// The first view: what is watched, what the JIT is doing, and what needs attention.
import { LostError } from "./api.js";
import { decisionChart } from "./chart.js";
import { div, element, setChildren, span } from "./dom.js";
import { ago, buildName, counted, fileAndLine, number, percent } from "./format.js";
import { badge, card, coverageNotice, empty, heading, methodName, notice, picker, table }
	from "./parts.js";
import { withTooltip } from "./tooltip.js";
import { kindBadge } from "./view_changes.js";
import { findingSubject } from "./view_findings.js";
import { link } from "./visit.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./replies").Deploy} Deploy */
/** @typedef {import("./replies").Service} Service */
/** @typedef {import("./replies").Process} Process */
/** @typedef {import("./replies").Status} Status */
/** @typedef {import("./replies").Comparison} Comparison */

const TOP_ROWS = 6;
const PROCESSES_SHOWN = 12;
const ENDED_SHOWN = 3;
const SERVICES_COMPARED = 5;

/** Lengths are in seconds. */
const RANGES = [
	{ key: "15m", title: "15 minutes", length: 900, step: 10 },
	{ key: "2h", title: "2 hours", length: 7200, step: 60 },
	{ key: "24h", title: "24 hours", length: 86400, step: 900 },
	{ key: "7d", title: "7 days", length: 604800, step: 7200 },
	{ key: "30d", title: "30 days", length: 2592000, step: 21600 },
];

/** A part of the view that is redrawn only when its data changes, so that focus and hover last. */
class Slot {
	node = div("slot");
	shown = "";

	/**
	 * @template Data
	 * @param {Data} data
	 * @param {(data: Data) => Child | Child[]} render
	 */
	update(data, render) {
		// Ages such as "3 min ago" change with the minute.
		const text = JSON.stringify([data, new Date().getMinutes()]);
		if (text !== this.shown && !(document.activeElement instanceof HTMLSelectElement
			&& this.node.contains(document.activeElement))) {
			this.shown = text;
			setChildren(this.node, render(data));
		}
	}

	/** @param {Error} error One query's failure leaves the rest of the view standing. */
	fail(error) {
		if (error instanceof LostError) {
			throw error;
		}
		this.update(error.message, notice);
	}
}

/** @param {Status} status */
function figures({ counts, processes, losses, recording_problem: problem }) {
	const items = [
		[number(processes.attached), processes.attached === 1 ? "process attached" : "processes attached"],
		[number(counts.decisions), "decisions"],
		[counts.decisions > 0 ? percent(counts.inlined / counts.decisions) : "–", "of them inlined"],
		[number(losses.events), "events lost"],
	];
	return [
		problem && notice(`Nothing can be stored now: ${problem}`),
		div("figures", items.map(([value, label]) => div("card", element("b", {}, value), label))),
	];
}

function firstSteps() {
	/** @type {(text: string, command: string) => HTMLElement} */
	const step = (text, command) => element("li", {}, text, element("code", {}, command));
	return card("No decisions yet", null, element("ol", { class: "steps" },
		step("Start or restart a .NET program on this host. The daemon attaches by itself.",
			"dotnet MyService.dll"),
		step("Give it some load: the JIT optimises a method, and inlines, after about 30 calls. "
			+ "To have everything optimised at once:", "DOTNET_TieredCompilation=0 dotnet MyService.dll"),
		step("If it does not appear, ask why:", "inlinewatch ps")));
}

/** @param {Service[]} services */
function serviceCard(services) {
	return services.length > 0 && card("Services", null, table("Services", [
		{
			title: "Service",
			cell: ({ name, latest_build: id, label }) => [
				element("a", { href: link("findings", { service: name }) }, element("b", {}, name)),
				id && div("detail", buildName({ id, label })),
			],
		},
		{ title: ".NET", className: "minor", cell: ({ runtime }) => runtime },
		{
			title: "Builds", className: "number",
			cell: ({ name, builds }) => (builds > 1
				? element("a", { href: link("changes", { service: name }) }, counted(builds, "build"))
				: builds),
		},
		{ title: "Inlined", className: "number", cell: (service) => number(service.inlined_count) },
		{ title: "Refused", className: "number", cell: (service) => number(service.refused_count) },
	], services));
}

/** @param {Process} process */
function coverageBadge({ coverage }) {
	return coverage && badge(coverage === "full" ? "inlined" : "mixed", coverage);
}

/** @param {Process[]} processes Running ones first. */
function processCard(processes) {
	const more = processes.length > PROCESSES_SHOWN
		&& span("faint", `${PROCESSES_SHOWN} of ${number(processes.length)}`);
	return processes.length > 0 && card("Processes", more, table("Processes", [
		{
			title: "Process",
			cell: (process) => [
				process.service, span("faint", ` ${process.pid}`), div("detail", process.detail),
				process.coverage_detail && div("detail", process.coverage_detail),
			],
		},
		{ title: "State", cell: ({ state }) => (state === "unreachable" ? badge("refused", state) : state) },
		{ title: "Coverage", cell: coverageBadge },
		{ title: "Started", className: "number minor", cell: ({ started }) => ago(started) },
	], processes.slice(0, PROCESSES_SHOWN)));
}

/** @param {import("./replies").Reason[]} all */
function reasonCard(all) {
	const reasons = all.filter(({ count }) => count > 0);
	const rows = reasons.map(({ reason, count, meaning, advice }) => {
		const meter = div("meter is-refused");
		meter.style.width = `${100 * count / reasons[0].count}%`;
		const row = element("li", { tabindex: 0 }, div("spread", span("", reason), number(count)), meter);
		return withTooltip(row, () => [reason, meaning, advice].map((text, index) =>
			text && element("p", { class: index === 0 ? "reason" : null }, text)));
	});
	return card("Top reasons", null, rows.length > 0
		? element("ul", { class: "list" }, rows) : empty("Nothing was refused in this time."));
}

/** @param {{findings: import("./replies").Finding[], coverage: import("./replies").Coverage[]}} top */
function findingCard({ findings, coverage }) {
	const rows = findings.map((finding) => element("li", {},
		div("", findingSubject(finding)),
		div("spread detail",
			span("", finding.reason ?? finding.message, finding.file && `, ${fileAndLine(finding)}`),
			finding.call_share ? `calling costs ${percent(finding.call_share)}` : null)));
	return card("Top findings", element("a", { href: link("findings") }, "All findings"),
		rows.length > 0 ? element("ul", { class: "list" }, rows)
			: [empty("None in the code that could be judged."), ...coverage.map(coverageNotice)]);
}

/** @param {{comparisons: Comparison[], omitted: number}} deploys */
function regressionCard({ comparisons, omitted }) {
	const rows = comparisons.flatMap(({ items, service, from, to }) => items.map((change) =>
		element("li", {},
			div("spread", element("a", { href: link("changes", { from, to, change: change.id }) },
				methodName(change.callee)), kindBadge(change)),
			div("detail", change.cause), div("detail", `${service}, ${ago(change.time)}`))));
	const warnings = comparisons.filter(({ warning, gap_detail: gap }) => warning ?? gap)
		.map(({ service, warning, gap_detail: gap }) => empty(`${service}: ${gap ?? warning}`));
	const judged = comparisons.map(({ service, coverage }) => empty(`${service}: ${coverage.summary}`));
	const none = comparisons.length > 0
		? "None in the latest deploys." : "They appear here after a service's second build.";
	return card("Latest regressions", element("a", { href: link("changes") }, "All changes"),
		rows.length > 0 && element("ul", { class: "list" }, rows.slice(0, TOP_ROWS)),
		warnings, rows.length + warnings.length === 0 && div("", empty(none), judged),
		omitted > 0 && empty(`Not compared here: ${counted(omitted, "service")} deployed earlier.`));
}

/**
 * By default the shortest range that holds the newest deploy.
 * @param {Visit} visit
 * @param {Deploy[]} deploys Newest first.
 */
function chooseRange(visit, deploys) {
	const age = deploys.length > 0 ? (Date.now() - Date.parse(deploys[0].time)) / 1000 : 0;
	return RANGES.find(({ key }) => key === visit.parameters.range)
		?? RANGES.find(({ length }) => length > age) ?? RANGES[RANGES.length - 1];
}

class Overview {
	slots = {
		figures: new Slot(), chart: new Slot(), services: new Slot(), processes: new Slot(),
		regressions: new Slot(), findings: new Slot(), reasons: new Slot(),
	};

	/** @param {Visit} visit */
	constructor(visit) {
		this.visit = visit;
	}

	/**
	 * @param {string} path
	 * @param {import("./api.js").Parameters} parameters
	 * @returns {Promise<any[]>}
	 */
	async list(path, parameters) {
		return (await this.visit.get(path, parameters)).items;
	}

	async refreshProcesses() {
		const [running, ended] = await Promise.all([
			this.list("v1/processes", { running: true, order: "desc", limit: 1000 }),
			this.list("v1/processes", { running: false, order: "desc", limit: 100 }),
		]);
		const recorded = ended.filter(({ coverage }) => coverage).slice(0, ENDED_SHOWN);
		running.sort((a, b) => Number(a.state === "excluded") - Number(b.state === "excluded"));
		this.slots.processes.update([...running, ...recorded], processCard);
	}

	/** @param {Deploy[]} deploys */
	async refreshActivity(deploys) {
		const { key, length, step } = chooseRange(this.visit, deploys);
		const [buckets, reasons] = await Promise.all([
			this.list("v1/timeseries", { since: key, step, limit: 1000 }),
			this.list("v1/reasons", { since: key, limit: TOP_ROWS }),
		]);
		const end = Math.ceil(Date.now() / 1000 / step) * step * 1000;
		const period = { start: end - length * 1000, end, step: step * 1000 };
		this.slots.chart.update({ buckets, deploys, period }, () => card("Decisions",
			div("tools", badge("inlined"), badge("refused"),
				picker("Last", RANGES.map((range) => [range.key, range.title]), key,
					(range) => this.visit.go({ range }))),
			decisionChart(buckets, deploys, period)));
		this.slots.reasons.update(reasons, reasonCard);
	}

	/**
	 * @param {Service[]} services
	 * @param {Deploy[]} deploys
	 */
	async refreshRegressions(services, deploys) {
		const deployed = [...new Set(deploys.map(({ service }) => service))]
			.filter((name) => services.some((service) => service.name === name && service.builds > 1));
		const comparisons = await Promise.all(deployed.slice(0, SERVICES_COMPARED).map((service) =>
			this.visit.get("v1/changes", { service, kind: "regression", limit: TOP_ROWS })));
		const omitted = deployed.length - comparisons.length;
		this.slots.regressions.update({ comparisons, omitted }, regressionCard);
	}

	async refreshFindings() {
		const findings = await this.list("v1/findings", { limit: TOP_ROWS });
		const coverage = findings.length > 0 ? [] : await this.list("v1/coverage", { limit: TOP_ROWS });
		this.slots.findings.update({ findings, coverage }, findingCard);
	}

	async refresh() {
		/** @type {[Status, Service[], Deploy[], void]} */
		const [status, services, deploys] = await Promise.all([
			this.visit.get("v1/status"),
			this.list("v1/services", { limit: 1000 }),
			this.list("v1/deploys", { order: "desc", limit: 100 }),
			this.refreshProcesses(),
		]);
		this.slots.figures.update(status, figures);
		this.slots.services.update(services, serviceCard);
		if (status.counts.decisions === 0) {
			this.slots.chart.update(null, firstSteps);
			return;
		}
		await Promise.all([
			this.refreshActivity(deploys).catch((error) => this.slots.chart.fail(error)),
			this.refreshRegressions(services, deploys).catch((error) => this.slots.regressions.fail(error)),
			this.refreshFindings().catch((error) => this.slots.findings.fail(error)),
		]);
	}
}

/**
 * @param {Visit} visit
 * @returns {Promise<import("./visit.js").View>}
 */
export async function overviewView(visit) {
	const overview = new Overview(visit);
	const { slots } = overview;
	await overview.refresh();
	return {
		title: "Overview",
		content: [
			heading("Overview"),
			slots.figures.node,
			slots.chart.node,
			div("columns", slots.regressions.node, slots.findings.node, slots.reasons.node),
			div("columns", slots.services.node, slots.processes.node),
		],
		refresh: () => overview.refresh(),
	};
}
