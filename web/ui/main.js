// Shows the view that the address names, and keeps an eye on the daemon.
import { ConnectionError, DeniedError, curlCommand, get } from "./api.js";
import { byId, element, setChildren } from "./dom.js";
import { startSearch } from "./search.js";
import { startSettings } from "./settings.js";
import { Stage } from "./stage.js";
import { startTooltips } from "./tooltip.js";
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
/** A view rests this many times as long as its refresh took, so that it is a light load. */
const REST_FACTOR = 10;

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

const stage = new Stage("inlinewatch");

/** @type {{view?: View, trouble?: Error, restsUntil: number}} */
const state = { restsUntil: 0 };

/** @param {Error} trouble */
function bannerFor(trouble) {
	if (trouble instanceof DeniedError) {
		return [
			"The daemon refuses this page now, perhaps as its token has changed. ",
			"What you see is out of date. ",
			element("button", { type: "button", click: () => location.reload() }, "Sign in again"),
		];
	}
	return trouble instanceof ConnectionError
		? "The daemon does not answer. What you see may be out of date; the page keeps trying."
		: `What you see may be out of date, because it could not be refreshed: ${trouble.message}`;
}

/** @param {Error} [trouble] */
function setTrouble(trouble) {
	if (trouble?.message !== state.trouble?.message) {
		setChildren(byId("connection"), trouble && bannerFor(trouble));
	}
	state.trouble = trouble;
}

/** @param {Visit} visit */
function showRequests(visit) {
	if (!visit.isOvertaken) {
		setChildren(byId("requests"), element("h2", {}, "The data behind this view"),
			[...visit.requests].map((address) => element("code", {}, curlCommand(address))));
	}
}

/** @param {Visit} visit */
async function load(visit) {
	const view = VIEWS.get(visit.view);
	if (!view) {
		throw new Error("There is no view at this address.");
	}
	return view(visit);
}

async function show() {
	const visit = new Visit(location.hash, showRequests);
	state.view = undefined;
	const view = await stage.present(visit, load);
	if (view) {
		state.view = view;
		state.restsUntil = 0;
		showRequests(visit);
		setTrouble(view.error instanceof ConnectionError ? view.error : undefined);
	}
}

async function refresh() {
	const { view } = state;
	const start = performance.now();
	// Redrawing would take away the text that is being copied.
	if (!view || start < state.restsUntil || getSelection()?.type === "Range") {
		return;
	}
	const trouble = await view.refresh?.().catch((error) => error);
	// How a view has fared says nothing of the one that the reader has gone on to.
	if (view === state.view) {
		setTrouble(trouble);
		state.restsUntil = start + REST_FACTOR * (performance.now() - start);
	}
}

async function tick() {
	// After a refusal, each request would make the browser ask for the password again.
	if (document.hidden || state.trouble instanceof DeniedError) {
		return;
	}
	await get("v1/services", { limit: 1 }, HEARTBEAT_TIMEOUT_MS);
	await (state.trouble instanceof ConnectionError ? show() : refresh());
}

async function keepTicking() {
	for (;;) {
		await new Promise((resolve) => setTimeout(resolve, TICK_MS));
		await tick().catch(setTrouble);
	}
}

startSettings();
startSearch();
startTooltips();
addEventListener("hashchange", show);
show();
keepTicking();
