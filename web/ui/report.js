// The file that `inlinewatch report` writes: the page's views, on replies that the file holds.
import { queryString } from "./api.js";
import { ComparisonPanel } from "./comparison.js";
import { byId, div, element, span } from "./dom.js";
import { buildName, counted, number } from "./format.js";
import { card, coverageNotice, facts, heading, notice } from "./parts.js";
import { startSettings } from "./settings.js";
import { Stage } from "./stage.js";
import { startTooltips } from "./tooltip.js";
import { fileTable, fileView } from "./view_files.js";
import { FindingList, rankingNotices } from "./view_findings.js";
import { Visit, link } from "./visit.js";

/** @typedef {import("./visit.js").View} View */
/** @typedef {import("./replies").SourceFile} SourceFile */
/**
 * @typedef {object} Report
 * @property {import("./replies").Comparison} comparison
 * @property {import("./replies").Findings} findings
 * @property {{items: import("./replies").ListedFile[]}} files
 * @property {Record<string, unknown>} replies By path and query.
 */

/** @returns {Promise<Report>} */
async function unpack() {
	const text = atob(byId("data").textContent ?? "");
	const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
	const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
	return new Response(stream).json();
}

const report = await unpack();
const { comparison } = report;
const pair = {
	from: { id: comparison.from, label: comparison.from_label, service: comparison.service },
	to: { id: comparison.to, label: comparison.to_label, service: comparison.service },
};
const hasOldBuild = comparison.from !== comparison.to;

/** @param {string} id */
function fileReply(id) {
	return /** @type {SourceFile | undefined} */ (report.replies[`v1/files/${id}?build=${pair.to.id}`]);
}

/** A method has no view of its own here, so its links lead to its line in its file. */
const methodPlaces = new Map(report.files.items.flatMap(({ id }) => (fileReply(id)?.methods ?? [])
	.map((method) => [method.id, { file: id, line: method.line }])));

class RecordedVisit extends Visit {
	/** @type {Visit["get"]} */
	async get(path, { build } = {}) {
		if (build === "baseline") {
			return { lines: [], calls: [], no_source: "a baseline keeps only verdicts" };
		}
		const reply = path === "v1/changes" ? comparison : report.replies[path + queryString({ build })];
		if (!reply) {
			throw new Error("This report does not hold that.");
		}
		return reply;
	}
}

/** @param {HTMLAnchorElement} anchor */
function redirect(anchor) {
	// Back looks for the focus by this address, in a view whose links have yet to be redirected.
	anchor.dataset.href = anchor.getAttribute("href") ?? "";
	const { view, id, parameters: { line, call } } = new Visit(anchor.dataset.href, () => {});
	const place = view === "method" && methodPlaces.get(id);
	if (place) {
		anchor.href = link(`file/${place.file}`, { build: pair.to.id, line: line ?? place.line, call });
	} else {
		anchor.removeAttribute("href");
		// A call keeps its tooltip, for the keyboard too.
		if (anchor.ariaLabel) {
			anchor.tabIndex = 0;
			anchor.role = "note";
		}
	}
}

function redirectLinks() {
	for (const anchor of document.querySelectorAll("a[href^='#/method/'], a[href^='#/search']")) {
		redirect(/** @type {HTMLAnchorElement} */ (anchor));
	}
}

function buildFacts() {
	const builds = `${hasOldBuild ? `${buildName(pair.from)} → ` : ""}${buildName(pair.to)}`;
	return facts(comparison.service, builds,
		comparison.runtime_after && `.NET ${comparison.runtime_after}`);
}

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
async function changesPage(visit) {
	const drift = comparison.totals.reduce((sum, total) => sum + total.drift, 0)
		- comparison.items.filter(({ kind }) => kind === "drift").length;
	const folded = drift > 0 && comparison.kinds === null
		&& span("faint", `Drift is not listed (${number(drift)}); --kind drift shows it.`);
	const startsAtTop = !visit.parameters.change;
	const panel = new ComparisonPanel(visit, pair);
	await panel.refresh();
	const content = hasOldBuild
		? [...panel.nodes, folded] : [notice(comparison.warning ?? "These are the same build.")];
	return { title: "Changes", content: [heading("Changes", buildFacts()), ...content], startsAtTop };
}

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
async function findingsPage(visit) {
	const { items, total } = report.findings;
	const list = new FindingList(visit);
	list.load(items);
	return {
		title: "Findings",
		content: [
			heading("Findings", buildFacts(), list.filterField()),
			total > items.length && notice(`Only the first ${number(items.length)} are listed.`),
			card("Worth fixing", list.count, rankingNotices(report.findings), list.slot.node,
				coverageNotice(comparison.coverage)),
		],
	};
}

/** @returns {Promise<View>} */
async function filesPage() {
	const { items } = report.files;
	return {
		title: "Files",
		content: [
			heading("Files", buildFacts()),
			card("Own code", span("faint", counted(items.length, "file")), fileTable(items, pair.to.id)),
		],
	};
}

/** @type {Map<string, (visit: Visit) => Promise<View>>} */
const VIEWS = new Map([
	["changes", changesPage], ["findings", findingsPage], ["files", filesPage], ["file", fileView],
]);

const stage = new Stage(`${comparison.service} · inlinewatch`);

async function show() {
	if (!location.hash) {
		history.replaceState(history.state, "", hasOldBuild ? "#/changes" : "#/findings");
	}
	const visit = new RecordedVisit(location.hash, () => {});
	await stage.present(visit, VIEWS.get(visit.view) ?? changesPage);
}

function addFrame() {
	/** @type {(view: string, title: string, count: number) => HTMLElement} */
	const tab = (view, title, count) => element("a", { href: link(view) }, `${title} (${number(count)})`);
	document.body.prepend(element("header", { class: "bar" },
		span("brand", "inlinewatch"),
		element("nav", { "aria-label": "Views" },
			hasOldBuild && tab("changes", "Changes", comparison.items.length),
			tab("findings", "Findings", report.findings.total),
			tab("files", "Files", report.files.items.length)),
		div("search"),
		element("button", { id: "open-settings", type: "button" }, "Colours")));
	document.body.append(element("dialog", { id: "settings", "aria-label": "Colours" }),
		element("div", { id: "tooltip", role: "tooltip", hidden: true }));
}

addFrame();
startSettings();
startTooltips();
// Long lists and files add their rows as they come into view.
new MutationObserver(redirectLinks).observe(document.body, { childList: true, subtree: true });
addEventListener("hashchange", show);
await show();
