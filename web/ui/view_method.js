// One method: its annotated source, and beside it the tree, the IL, its callers and its history.
import { div, element, setChildren } from "./dom.js";
import { buildName, fileAndLine, number, shortName } from "./format.js";
import { callersPane, callsPane, historyPane, ilPane, inlineTreePane } from "./method_panes.js";
import { card, facts, heading, legend, methodName, notice, picker } from "./parts.js";
import { sourcePane } from "./source.js";
import { link } from "./visit.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./replies").Method} Method */
/** @typedef {import("./replies").Source} Source */
/** @typedef {{key: string, title: string, pane: import("./method_panes.js").Pane}} Tab */

/**
 * @param {Visit} visit
 * @param {Method} method
 * @param {Tab[]} tabs The first is the default.
 */
async function tabbedCard(visit, method, tabs) {
	const panel = element("div", { role: "tabpanel" });
	const buttons = tabs.map(({ key, title }, index) => element("button",
		{ type: "button", role: "tab", id: `tab-${key}`, click: () => choose(index) }, title));
	let current = Math.max(0, tabs.findIndex(({ key }) => key === visit.parameters.tab));

	async function show() {
		const shown = current;
		buttons.forEach((button, index) => {
			button.ariaSelected = String(index === shown);
			button.tabIndex = index === shown ? 0 : -1;
		});
		panel.ariaBusy = "true";
		const content = await tabs[shown].pane(visit, method).catch((error) => [notice(error.message)]);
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
 * @param {Method} method
 * @param {boolean} hasSource
 * @returns {Tab[]}
 */
function tabsFor(method, hasSource) {
	const tree = { key: "tree", title: "Inline tree", pane: inlineTreePane };
	const callers = {
		key: "callers", title: `Called from (${number(method.caller_count)})`, pane: callersPane,
	};
	return [
		...(method.calls.length + method.unplaced.length > 0 && method.tier && !method.no_data
			? [tree, callers] : [callers, tree]),
		...(hasSource ? [{ key: "il", title: "IL", pane: ilPane }] : []),
		{ key: "calls", title: "Calls", pane: callsPane },
		{ key: "history", title: "History", pane: historyPane },
	];
}

/**
 * @param {Visit} visit
 * @param {Method} method
 */
function buildPicker(visit, { builds, build }) {
	const mixed = builds.some(({ service }) => service !== builds[0].service);
	return builds.some(({ id }) => id === build) && picker("Build",
		builds.map((each) => [each.id, (mixed ? `${each.service} ` : "") + buildName(each)]), build,
		(chosen) => visit.go({ build: chosen, compilation: undefined }));
}

/**
 * @param {Method} method
 * @param {Source} source
 */
function factsOf(method, source) {
	const { build } = method;
	const file = source.file_id && element("a", {
		href: link(`file/${source.file_id}`, { build, line: source.line }), title: source.file,
	}, fileAndLine(source));
	const related = method.related.map(({ id, name }) =>
		element("a", { href: link(`method/${id}`, { build }), title: name }, shortName(name)));
	return [
		facts(file || method.assembly, method.il_size !== null && `${number(method.il_size)} IL bytes`,
			method.tier, method.attributes.map((name) => `[${name}]`), method.service,
			method.runtime && `.NET ${method.runtime}`),
		related.length > 0 && div("related", "Compiled apart:", related),
	];
}

/**
 * Why there is no text, with the Source Link if there is one.
 * @param {import("./replies").Text} text
 */
export function noSourceNotice({ no_source: cause, link: address }) {
	return notice(`No source: ${cause}. `, address && /^https?:\/\//.test(address)
		&& element("a", { href: address, rel: "noreferrer" }, "Open its Source Link"));
}

/**
 * @param {Visit} visit
 * @returns {Promise<import("./visit.js").View>}
 */
export async function methodView(visit) {
	const { build, service } = visit.parameters;
	const path = `v1/methods/${visit.id}`;
	/** @type {Method} */
	const method = await visit.get(path, { build, service });
	/** @type {Source} */
	const source = await visit.get(`${path}/source`, { build: method.build });
	const [code, beside] = await Promise.all([
		source.no_source
			? card("IL", legend(), noSourceNotice(source), await ilPane(visit, method))
			: card("Source", legend(), sourcePane(source, "Source").node),
		tabbedCard(visit, method, tabsFor(method, !source.no_source)),
	]);
	const hasVerdicts = source.calls.some(({ verdict }) => verdict);
	return {
		title: shortName(method.name),
		content: [
			heading(methodName(method.name, { namespace: true }), buildPicker(visit, method)),
			...factsOf(method, source),
			method.warning && notice(method.warning),
			method.no_data && !hasVerdicts
				&& notice(element("b", {}, "No verdicts for its calls. "), method.no_data_detail),
			div("split", code, beside),
		],
	};
}
