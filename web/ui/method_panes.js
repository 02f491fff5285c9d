// What the tabs beside a method's source show.
import { callTable, sinceWords } from "./calls.js";
import { div, element, setChildren, span } from "./dom.js";
import { buildName, bytes, counted, ilLabel, number } from "./format.js";
import { icicle } from "./icicle.js";
import { listingPane } from "./listing.js";
import { badge, doubtLabel, empty, lineLink, methodName, notice, picker, table } from "./parts.js";
import { treePane } from "./tree.js";
import { link } from "./visit.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./replies").Method} Method */
/** @typedef {import("./replies").Compilation} Compilation */
/** @typedef {import("./replies").Site} Site */
/** @typedef {(visit: Visit, method: Method) => Promise<import("./dom.js").Child[]>} Pane */

const COMPILATIONS_READ = 1000;
const BUILDS_SHOWN = 8;

/**
 * @param {Visit} visit
 * @param {Method} method
 * @param {string} [sought] A call site.
 */
export async function ilPane(visit, method, sought) {
	return [listingPane(await visit.get(`v1/methods/${method.id}/il`, { build: method.build }), sought)];
}

/** @type {Pane} */
export async function callsPane(_visit, method) {
	const calls = [...method.calls, ...method.jit_added, ...method.unplaced];
	return [calls.length > 0
		? callTable(calls, "callee", method.build)
		: empty(method.no_calls ?? "It makes no calls.")];
}

/** @type {Pane} */
export async function callersPane(_visit, { callers, caller_count: count, build }) {
	if (count === 0) {
		return [empty("No call to it has been inlined or refused in this build's final code.")];
	}
	return [
		callTable(callers, "caller", build),
		count > callers.length && empty(`And ${number(count - callers.length)} more.`),
	];
}

/** @param {Compilation} compilation */
function variantName({ tier, root_instantiation: instantiation }) {
	return instantiation ? `${tier} <${instantiation}>` : tier;
}

/**
 * @param {Visit} visit
 * @param {import("./replies").Tree} tree
 */
function treeContent(visit, tree) {
	const decided = tree.decisions.length + tree.unplaced.length > 0;
	return [
		!tree.complete && notice("Some of this compilation's events were lost."),
		...(decided ? [icicle(tree), ...treePane(tree, visit.memory)]
			: [empty(`The JIT considered no call for inlining in this ${tree.tier} code.`)]),
	];
}

/** @type {Pane} */
export async function inlineTreePane(visit, method) {
	/** @type {{items: Compilation[]}} */
	const { items } = await visit.get("v1/compilations",
		{ root_id: method.id, build: method.build, order: "desc", limit: COMPILATIONS_READ });
	if (items.length === 0) {
		return [empty("It has no tree. ", method.no_tree)];
	}
	// The newest of each tier and instantiation.
	const variants = [...new Map(items.toReversed().map((item) => [variantName(item), item])).values()];
	const asked = visit.choice("compilation", items.map(({ id }) => id));
	const chosen = items.find(({ id }) => id === asked)
		?? variants.findLast(({ final }) => final) ?? variants[variants.length - 1];
	const summary = span("faint");
	const body = div("");

	/** @param {string} id */
	async function show(id) {
		/** @type {import("./replies").Tree} */
		const tree = await visit.get(`v1/compilations/${id}`);
		summary.textContent = `${number(tree.inlined_count)} inlined, ${number(tree.refused_count)} refused`
			+ (tree.native_size ? `, ${bytes(tree.native_size)} of native code` : "");
		setChildren(body, treeContent(visit, tree));
	}

	await show(chosen.id);
	const options = [...new Set([...variants, chosen])]
		.map((item) => /** @type {[string, string]} */ ([item.id, variantName(item)]));
	const tiers = picker("Code", options, chosen.id, (compilation) => {
		visit.note({ compilation });
		show(compilation).catch((error) => setChildren(body, notice(error.message)));
	});
	return [
		div("pane-tools", tiers, summary),
		!method.no_data && method.no_tree && notice(method.no_tree),
		body,
	];
}

/** @param {Site | undefined} site */
function historyCell(site) {
	if (!site) {
		return span("faint", "none");
	}
	return [badge(site.verdict), doubtLabel(site), site.real_reason && div("detail", site.real_reason)];
}

/** @param {import("./replies").Stretch | undefined} since */
function sinceCell(since) {
	if (!since) {
		return span("faint", "unknown");
	}
	const { earlier_verdict: earlier, earlier_build: id, deploys_without_verdict: silent } = since;
	return [
		badge(since.verdict), doubtLabel(since),
		` ${sinceWords(since)}`,
		div("detail", `${since.rollback ? "Rolled back to" : "Deployed"} on ${since.time.split("T")[0]}`),
		id && div("detail", `It was ${earlier} in ${buildName({ id, label: since.earlier_label })}`),
		silent > 0 && div("detail", `No verdict in ${number(silent)} of ${counted(since.deploys, "deploy")}`),
	];
}

/** @type {Pane} */
export async function historyPane(visit, method) {
	/** @type {{items: Site[]}} */
	const { items } = await visit.get("v1/callsites",
		{ caller_id: method.id, service: method.service, order: "desc", limit: 10000 });
	if (items.length === 0) {
		return [empty("None of its calls has a verdict in any build.")];
	}
	items.sort((a, b) => a.first_seen.localeCompare(b.first_seen));
	const builds = [...new Map(items.map((site) => [site.build, site])).values()];
	const cells = new Map(items.map((site) => [`${site.id} ${site.build}`, site]));
	const latest = new Map(items.map((site) => [site.id, site]));
	const flipped = new Set(items.filter(({ id, verdict }) => verdict !== latest.get(id)?.verdict)
		.map(({ id }) => id));
	const sites = [...latest.values()].sort((a, b) =>
		Number(flipped.has(b.id)) - Number(flipped.has(a.id)) || (a.il_offset ?? 0) - (b.il_offset ?? 0));
	/** @type {import("./parts.js").Column<Site>[]} */
	const columns = builds.slice(-BUILDS_SHOWN).map(({ build, label }) => ({
		title: element("a", { href: link(visit.path, { build, tab: "history" }) },
			buildName({ id: build, label })),
		cell: (site) => historyCell(cells.get(`${site.id} ${build}`)),
	}));
	const since = new Map(method.calls.map((call) => [call.callsite, call.since]));
	if (method.calls.some((call) => call.since)) {
		columns.unshift({ title: "Since", cell: (site) => sinceCell(since.get(site.id)) });
	}
	/** @param {Site} site */
	const cell = (site) => [
		methodName(site.callee),
		div("detail", site.line === null ? ilLabel(site.il_offset ?? 0)
			: lineLink({ ...site, callsite: site.id }, method.id, site.build, `line ${site.line}`)),
	];
	return [
		table("Each call, build by build", [{ title: "Call", cell }, ...columns], sites),
		builds.length > BUILDS_SHOWN
			&& empty(`And ${counted(builds.length - BUILDS_SHOWN, "older build")}.`),
	];
}
