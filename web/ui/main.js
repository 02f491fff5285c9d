// Shows the view that the address names, and keeps an eye on the daemon.
import { LostError, isAlive } from "./api.js";
import { byId, element, setChildren } from "./dom.js";
import { notice } from "./parts.js";
import { startSearch } from "./search.js";
import { startSettings } from "./settings.js";
import { hideTooltip, startTooltips } from "./tooltip.js";
import { changesView } from "./view_changes.js";
import { fileView, filesView } from "./view_files.js";
import { findingsView } from "./view_findings.js";
import { methodView } from "./view_method.js";
import { overviewView } from "./view_overview.js";
import { resultsView } from "./view_results.js";
import { Visit } from "./visit.js";

/** @typedef {import("./visit.js").View} View */

const TICK_MS = 2000;
const HEARTBEAT_TIMEOUT_MS = 8000;

/** @type {Map<string, (visit: Visit) => Promise<View>>} */
const VIEWS = new Map([
	["", overviewView],
	["changes", changesView],
	["file", fileView],
	["files", filesView],
	["findings", findingsView],
	["method", methodView],
	["search", resultsView],
]);

/** @type {{visit?: Visit, view?: View, lost: boolean}} */
const state = { lost: false };

/** @param {boolean} lost */
function setLost(lost) {
	if (lost !== state.lost) {
		state.lost = lost;
		byId("connection").textContent = lost
			? "The daemon does not answer. What you see may be out of date; the page keeps trying."
			: "";
	}
}

/** @param {Visit} visit */
function showRequests(visit) {
	if (visit !== state.visit) {
		return;
	}
	const commands = [...visit.requests].map((address) =>
		element("code", {}, `curl '${address.replaceAll("'", "%27")}'`));
	setChildren(byId("requests"), element("h2", {}, "The data behind this view"), commands);
}

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
async function load(visit) {
	try {
		const view = VIEWS.get(visit.view);
		if (!view) {
			throw new Error("There is no view at this address.");
		}
		return await view(visit);
	} catch (error) {
		if (error instanceof LostError) {
			setLost(true);
		}
		const message = error instanceof Error ? error.message : String(error);
		const heading = element("h1", {}, "Nothing to show");
		return { title: "Nothing to show", content: [heading, notice(message)] };
	}
}

/** @param {Visit} visit */
function markNavigation(visit) {
	for (const link of document.querySelectorAll(".bar nav a")) {
		link.ariaCurrent = link.getAttribute("href") === `#/${visit.view}` ? "page" : null;
	}
}

async function show() {
	const main = byId("view");
	const earlier = state.visit;
	const visit = new Visit(location.hash, showRequests);
	state.visit = visit;
	state.view = undefined;
	main.ariaBusy = "true";

	const view = await load(visit);
	if (visit !== state.visit) {
		return;
	}
	const focused = document.activeElement?.id;
	state.view = view;
	document.title = `${view.title} · inlinewatch`;
	hideTooltip();
	markNavigation(visit);
	showRequests(visit);
	setChildren(main, view.content);
	main.ariaBusy = "false";
	if (earlier && earlier.path !== visit.path) {
		scrollTo(0, 0);
		if (focused !== "search") {
			main.focus({ preventScroll: true });
		}
	} else if (focused) {
		document.getElementById(focused)?.focus();
	}
	view.shown?.();
}

async function tick() {
	if (document.hidden) {
		return;
	}
	const wasLost = state.lost;
	setLost(!(await isAlive(HEARTBEAT_TIMEOUT_MS)));
	if (!state.lost) {
		await (wasLost ? show() : state.view?.refresh?.());
	}
}

async function keepTicking() {
	for (;;) {
		await new Promise((resolve) => setTimeout(resolve, TICK_MS));
		// A refresh that fails leaves the view as it was, for the next tick to try again.
		await tick().catch((error) => setLost(error instanceof LostError));
	}
}

startSettings();
startSearch();
startTooltips();
addEventListener("hashchange", show);
show();
keepTicking();
