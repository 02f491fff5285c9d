// The first view: what is watched, what the JIT is doing, and what needs attention.
import { decisionChart } from "./chart.js";
import { kindBadge } from "./comparison.js";
import { div, element, span } from "./dom.js";
import { ago, buildName, counted, number, percent } from "./format.js";
import { badge, card, coverageNotice, empty, heading, isPoor, methodName, notice, picker, table }
	from "./parts.js";
import { Slot } from "./slot.js";
import { withTooltip } from "./tooltip.js";
import { findingPlace, findingSubject, rankingNotices } from "./view_findings.js";
import { link } from "./visit.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./replies").Deploy} Deploy */
/** @typedef {import("./replies").Service} Service */
/** @typedef {import("./replies").Process} Process */
/** @typedef {import("./replies").Status} Status */
/** @typedef {import("./replies").Comparison} Comparison */

const TOP_ROWS = 6;
const PROCESSES_SHOWN = 12;
const ENDED_SHOWN = 3;
const SERVICES_COMPARED = 5;
const ROWS_FOR_EACH_SERVICE = 2;

/** Lengths are in seconds. */
const RANGES = [
	{ key: "15m", title: "15 minutes", length: 900, step: 10 },
	{ key: "2h", title: "2 hours", length: 7200, step: 60 },
	{ key: "24h", title: "24 hours", length: 86400, step: 900 },
	{ key: "7d", title: "7 days", length: 604800, step: 7200 },
	{ key: "30d", title: "30 days", length: 2592000, step: 21600 },
];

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

/**
 * A canary, or the old build of a rolling update, runs beside the latest.
 * @param {Service} service
 * @param {Process[]} running
 */
function buildsInUse({ name, latest_build: latest, label }, running) {
	const builds = running.flatMap(({ service, build }) => (service === name && build) || []);
	return [...new Set([latest, ...builds])].map((id) => {
		const count = builds.filter((build) => build === id).length;
		return id && div("detail", buildName({ id, label: id === latest ? label : null }),
			count > 0 ? `, ${number(count)} running` : ", not running");
	});
}

/** @param {{services: Service[], running: Process[]}} host */
function serviceCard({ services, running }) {
	return services.length > 0 && card("Services", null, table("Services", [
		{
			title: "Service",
			cell: (service) => [
				element("a", { href: link("findings", { service: service.name }) },
					element("b", {}, service.name)),
				...buildsInUse(service, running),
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

/** @param {Process} process */
function podOf({ namespace, pod, node }) {
	return pod && div("detail", `pod ${namespace ? `${namespace}/` : ""}${pod}`, node && ` on ${node}`);
}

/** @param {{processes: Process[]}} list Running ones first. */
function processCard({ processes }) {
	const more = processes.length > PROCESSES_SHOWN
		&& span("faint", `${PROCESSES_SHOWN} of ${number(processes.length)}`);
	return processes.length > 0 && card("Processes", more, table("Processes", [
		{
			title: "Process",
			cell: (process) => [
				process.service, span("faint", ` ${process.pid}`), podOf(process),
				div("detail", process.detail),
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

/** @param {import("./replies").Finding} finding */
function costOf({ call_share: share, call_seconds: seconds, total_cpu_samples: samples }) {
	const cost = seconds === null ? percent(share) : `${seconds.toFixed(3)}\u00a0s (${percent(share)})`;
	return share ? `calling costs ${cost}, by ${counted(samples ?? 0, "sample")}` : null;
}

/** @param {import("./replies").Findings} reply */
function findingCard(reply) {
	const rows = reply.items.map((finding) => element("li", {},
		div("", findingSubject(finding)),
		div("detail", finding.reason ?? finding.message),
		div("spread detail", span("", findingPlace(finding)), costOf(finding))));
	const all = reply.total > rows.length ? `All ${number(reply.total)} findings` : "All findings";
	const doubts = reply.coverage.filter((each) => rows.length === 0 || isPoor(each));
	return card("Top findings", element("a", { href: link("findings") }, all),
		rows.length > 0
			? element("ul", { class: "list" }, rows) : empty("None in the code that could be judged."),
		rankingNotices(reply), doubts.slice(0, TOP_ROWS).map(coverageNotice));
}

/**
 * @param {Comparison} comparison
 * @param {number} room
 */
function regressionRows({ items, totals, service, from, to }, room) {
	const total = totals.reduce((sum, { regressions }) => sum + regressions, 0);
	const rows = items.slice(0, room).map((change) => element("li", {},
		div("spread", element("a", { href: link("changes", { service, from, to, change: change.id }) },
			methodName(change.callee)), kindBadge(change)),
		div("detail", change.cause), div("detail", `${service}, ${ago(change.time)}`)));
	const rest = element("a", { href: link("changes", { service, from, to }) },
		`These are ${rows.length} of ${counted(total, "regression")} in ${service}`);
	return total > rows.length ? [...rows, element("li", { class: "detail" }, rest)] : rows;
}

/** @param {{comparisons: Comparison[], omitted: string[]}} deploys */
function regressionCard({ comparisons, omitted }) {
	const affected = comparisons.filter(({ items }) => items.length > 0);
	const room = Math.max(ROWS_FOR_EACH_SERVICE, Math.floor(TOP_ROWS / affected.length));
	const rows = affected.flatMap((comparison) => regressionRows(comparison, room));
	const warnings = comparisons.filter(({ warning, gap_detail: gap }) => warning ?? gap)
		.map(({ service, warning, gap_detail: gap }) => empty(`${service}: ${gap ?? warning}`));
	const judged = comparisons.map(({ service, coverage }) => empty(`${service}: ${coverage.summary}`));
	const none = comparisons.length > 0
		? "None in the latest deploys." : "They appear here after a service's second build.";
	const others = omitted.flatMap((service) =>
		[" ", element("a", { href: link("changes", { service }) }, service)]);
	return card("Latest regressions", element("a", { href: link("changes") }, "All changes"),
		rows.length > 0 && element("ul", { class: "list" }, rows),
		warnings, rows.length + warnings.length === 0 && div("", empty(none), judged),
		omitted.length > 0 && empty("Deployed earlier, and not compared here:", others));
}

/** Ages such as "3 min ago" change with it. */
function minute() {
	return new Date().getMinutes();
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
		figures: new Slot(), steps: new Slot(), range: new Slot(), chart: new Slot(), services: new Slot(),
		processes: new Slot(), regressions: new Slot(), findings: new Slot(), reasons: new Slot(),
	};
	chartCard = card("Decisions", div("tools", badge("inlined"), badge("refused"), this.slots.range.node),
		this.slots.chart.node);

	/** @param {Visit} visit */
	constructor(visit) {
		this.visit = visit;
		visit.choice("range", RANGES.map(({ key }) => key));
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
		this.slots.processes.update({ processes: [...running, ...recorded], minute: minute() }, processCard);
		return running;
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
		this.slots.range.update(key, () => picker("Last", RANGES.map((range) => [range.key, range.title]),
			key, (range) => this.visit.go({ range })));
		this.slots.chart.update({ buckets, deploys, period }, () => decisionChart(buckets, deploys, period));
		this.slots.reasons.update(reasons, reasonCard);
	}

	/**
	 * @param {Service[]} services
	 * @param {Deploy[]} deploys
	 */
	async refreshRegressions(services, deploys) {
		const replacing = deploys.filter(({ replaced, previous_build: previous }) => previous && !replaced);
		const recent = [...new Set(replacing.map(({ service }) => service))].slice(0, SERVICES_COMPARED);
		const comparisons = await Promise.all(recent.map((service) =>
			this.visit.get("v1/changes", { service, kind: "regression", limit: TOP_ROWS })));
		const omitted = services.filter(({ name, builds }) => builds > 1 && !recent.includes(name))
			.map(({ name }) => name);
		this.slots.regressions.update({ comparisons, omitted, minute: minute() }, regressionCard);
	}

	async refreshFindings() {
		this.slots.findings.update(await this.visit.get("v1/findings", { limit: TOP_ROWS }), findingCard);
	}

	async refresh() {
		/** @type {[Status, Service[], Deploy[], Process[]]} */
		const [status, services, deploys, running] = await Promise.all([
			this.visit.get("v1/status"),
			this.list("v1/services", { limit: 1000 }),
			this.list("v1/deploys", { order: "desc", limit: 100 }),
			this.refreshProcesses(),
		]);
		this.slots.figures.update(status, figures);
		this.slots.services.update({ services, running }, serviceCard);
		this.slots.steps.update(status.counts.decisions === 0, (isEmpty) => isEmpty && firstSteps());
		this.chartCard.hidden = status.counts.decisions === 0;
		if (services.length === 0) {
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
			slots.steps.node,
			overview.chartCard,
			div("columns", slots.regressions.node, slots.findings.node, slots.reasons.node),
			div("columns", slots.services.node, slots.processes.node),
		],
		refresh: () => overview.refresh(),
	};
}
