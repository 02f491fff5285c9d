// One method: its annotated source, and beside it the tree, the IL, its callers and its history.
import { buildOption, runningBuilds } from "./deploys.js";
import { div, element, setChildren } from "./dom.js";
import { fileAndLine, number, shortName, splitName } from "./format.js";
import { callersPane, callsPane, historyPane, ilPane, inlineTreePane } from "./method_panes.js";
import { card, facts, heading, legend, methodName, notice, originNote, picker, prose } from "./parts.js";
import { precompiledCard } from "./precompiled.js";
import { addressedSource, noSourceNotice } from "./source.js";
import { link } from "./visit.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./replies").Method} Method */
/** @typedef {import("./replies").Source} Source */
/** @typedef {{key: string, title: string, pane: () => Promise<import("./dom.js").Child[]>}} Tab */

/**
 * @param {Visit} visit
 * @param {Tab[]} tabs The first is the default.
 */
async function tabbedCard(visit, tabs) {
	const panel = element("div", { role: "tabpanel" });
	const buttons = tabs.map(({ key, title }, index) => element("button",
		{ type: "button", role: "tab", id: `tab-${key}`, click: () => choose(index) }, title));
	const asked = visit.choice("tab", tabs.map(({ key }) => key));
	let current = Math.max(0, tabs.findIndex(({ key }) => key === asked));

	async function show() {
		const shown = current;
		buttons.forEach((button, index) => {
			button.ariaSelected = String(index === shown);
			button.tabIndex = index === shown ? 0 : -1;
		});
		panel.ariaBusy = "true";
		const content = await tabs[shown].pane().catch((error) => [notice(error.message)]);
		if (shown === current) {
			panel.setAttribute("aria-labelledby", buttons[shown].id);
			panel.ariaBusy = "false";
			setChildren(panel, content);
		}
	}

	/** @param {number} index */
	function choose(index) {
		current = (index + tabs.length) % tabs.length;
		visit.note({ tab: tabs[current].key });
		buttons[current].focus();
		show();
	}

	const list = element("div", { role: "tablist", "aria-label": "About this method" }, buttons);
	list.addEventListener("keydown", ({ key }) => {
		if (key === "ArrowRight" || key === "ArrowLeft") {
			choose(current + (key === "ArrowRight" ? 1 : -1));
		}
	});
	await show();
	return element("section", { class: "card" }, list, panel);
}

/**
 * @param {Visit} visit
 * @param {Method} method The one that others call.
 * @param {Method} code The one that holds its code.
 * @param {boolean} hasSource
 * @returns {Tab[]}
 */
function tabsFor(visit, method, code, hasSource) {
	const tree = { key: "tree", title: "Inline tree", pane: () => inlineTreePane(visit, code) };
	const callers = {
		key: "callers", title: `Called from (${number(method.caller_count)})`,
		pane: () => callersPane(visit, method),
	};
	return [
		...(code.calls.length + code.unplaced.length > 0 && code.tier && !code.no_data
			? [tree, callers] : [callers, tree]),
		...(hasSource ? [{ key: "il", title: "IL", pane: () => ilPane(visit, code) }] : []),
		{ key: "calls", title: "Calls", pane: () => callsPane(visit, code) },
		{ key: "history", title: "History", pane: () => historyPane(visit, code) },
	];
}

/** @param {Method} method */
function isMissingFromBuild({ builds, build, il_size: size }) {
	return size === null && builds.length > 0 && !builds.some(({ id }) => id === build);
}

/**
 * @param {Visit} visit
 * @param {Method} method
 * @param {string[]} running
 */
function buildPicker(visit, { builds, build, label, service }, running) {
	const all = build === null || builds.some(({ id }) => id === build)
		? builds : [{ id: build, label, service }, ...builds];
	/** @type {[string, string][]} */
	const options = all.map((each) => {
		const [id, text] = buildOption(each, running);
		return [id, each.service === service ? text : `${each.service} ${text}`];
	});
	// A call site keeps its id from build to build, but not its line.
	return all.length > 0 && picker("Build", options, build,
		(chosen) => visit.go({ build: chosen, compilation: undefined, line: undefined }));
}

/**
 * @param {Method} method
 * @param {Method} code
 * @param {Source} source
 */
function factsOf(method, code, source) {
	const { build } = method;
	const file = source.file_id && element("a", {
		href: link(`file/${source.file_id}`, { build, line: source.line }), title: source.file,
	}, fileAndLine(source));
	const related = method.related.filter(({ id }) => id !== code.id).map(({ id, name }) =>
		element("a", { href: link(`method/${id}`, { build }), title: name }, shortName(name)));
	return [
		facts(file || method.assembly, code.il_size !== null && `${number(code.il_size)} IL bytes`,
			code.tier, method.attributes.map((name) => `[${name}]`), method.service,
			method.runtime && `.NET ${method.runtime}`),
		related.length > 0 && div("related", "Compiled apart:", related),
	];
}

/**
 * @param {Visit} visit
 * @param {Method} method
 * @param {Method} code
 */
function stateMachineNote(visit, method, code) {
	const showsStub = method === code;
	const other = visit.with({ part: showsStub ? undefined : "stub", compilation: undefined });
	return method.state_machine_id && div("related", showsStub
		? "The tabs show the stub that starts this method's state machine."
		: "The compiler moved this method's code into a state machine, which the tabs show.",
	element("a", { href: other }, showsStub ? "Show its code" : "Show the stub"));
}

/**
 * A constructor reaches from the first field that it sets to its own end, past other members.
 * @param {Visit} visit
 * @param {Source} source
 * @returns {Promise<Source>}
 */
async function withNeighboursCalls(visit, source) {
	if (source.no_source || !/^\.c?ctor$/.test(splitName(source.name).member)) {
		return source;
	}
	const { calls } = await visit.get(`v1/files/${source.file_id}`, { build: source.build });
	return { ...source, calls };
}

/**
 * Only the method's own reply says since when each call has had its verdict.
 * @param {Source} source
 * @param {Method} code
 * @returns {Source}
 */
function withSince(source, code) {
	const since = new Map(code.calls.map((call) => [call.callsite, call.since]));
	return { ...source, calls: source.calls.map((call) => ({ ...call, since: since.get(call.callsite) })) };
}

/**
 * @param {Visit} visit
 * @param {Method} code
 * @param {Source} source
 */
async function codeCard(visit, code, source) {
	if (source.no_source) {
		return card("IL", legend(), noSourceNotice(source), await ilPane(visit, code, visit.parameters.call));
	}
	const marked = withSince(await withNeighboursCalls(visit, source), code);
	return card("Source", legend(), addressedSource(visit, marked));
}

/**
 * @param {Method} code
 * @param {Source} source
 */
function noticesFor(code, source) {
	if (isMissingFromBuild(code)) {
		return [notice("This build does not have the method. Choose another.")];
	}
	const hasVerdicts = source.calls.some(({ verdict }) => verdict);
	return [
		code.warning && notice(code.warning),
		hasVerdicts && originNote(code) && notice(originNote(code)),
		code.no_data && !hasVerdicts
			&& notice(element("b", {}, "No verdicts for its calls. "), prose(code.no_data_detail)),
	];
}

/**
 * @param {Visit} visit
 * @returns {Promise<import("./visit.js").View>}
 */
export async function methodView(visit) {
	const { service } = visit.parameters;
	const path = `v1/methods/${visit.id}`;
	/** @type {Method} */
	const method = await visit.get(path, { build: visit.parameters.build, service });
	const { build, state_machine_id: machine } = method;
	visit.note({ build: build ?? undefined });

	/** @type {[Method, Source, string[]]} */
	const [code, source, running] = await Promise.all([
		machine && !visit.choice("part", ["stub"]) ? visit.get(`v1/methods/${machine}`, { build }) : method,
		visit.get(`${path}/source`, { build }),
		runningBuilds(visit, service),
	]);
	const cards = await Promise.all([
		codeCard(visit, code, source), tabbedCard(visit, tabsFor(visit, method, code, !source.no_source)),
	]);
	return {
		title: shortName(method.name),
		content: [
			heading(methodName(method.name, { namespace: true }), buildPicker(visit, method, running)),
			...factsOf(method, code, source),
			stateMachineNote(visit, method, code),
			...noticesFor(code, source),
			div("split", cards),
			precompiledCard(code),
		],
	};
}
