// What a ReadyToRun image says of a method: what was inlined into it, and where it was inlined.
import { element, span } from "./dom.js";
import { counted, number } from "./format.js";
import { badge, card, empty, methodLink, methodName } from "./parts.js";

/** @typedef {import("./replies").Precompiled} Precompiled */

/**
 * @param {import("./replies").ImageMethod[]} methods
 * @param {number} count Listed or not.
 * @param {string} word
 * @param {string | null} build
 */
function methodList(methods, count, word, build) {
	const rows = methods.map(({ id, name, replaced }) => element("li", {}, badge("inlined", word), " ",
		id === null && name !== null ? methodName(name) : methodLink(name, id, build),
		replaced && span("faint", ", which the JIT has compiled since")));
	return rows.length > 0 && element("ul", { class: "list" }, rows,
		count > rows.length && element("li", { class: "faint" }, `And ${number(count - rows.length)} more.`));
}

/**
 * @param {Precompiled} precompiled
 * @param {string | null} build
 */
function callees({ callees: listed, callee_count: count, foreign_callee_count: foreign }, build) {
	if (count === null) {
		return [empty("The image has no list of what was inlined.")];
	}
	return [
		methodList(listed, count, "inlined", build),
		empty(foreign > 0 && `It also inlined ${counted(foreign, "method")} of other assemblies. `,
			"The image names no calls. A callee that it does not list is unknown, not refused."),
	];
}

/** @param {import("./replies").Method} method */
export function precompiledCard({ precompiled, no_data: noData, build }) {
	if (!precompiled) {
		return null;
	}
	const mayRun = ["in_use", "maybe_in_use"].includes(precompiled.state);
	const roots = methodList(precompiled.roots, precompiled.root_count ?? 0, "inlined in", build);
	return (mayRun || roots || noData) && card("Precompiled code (ReadyToRun)", null,
		empty(precompiled.detail), mayRun && callees(precompiled, build), roots);
}
