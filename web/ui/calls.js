// A call as a link to its callee, with its explanation as the tooltip.
import { editPlace } from "./advice.js";
import { div, element, span } from "./dom.js";
import { buildName, bytes, cpuShare, fileAndLine, ilLabel, shortName } from "./format.js";
import {
	badge, doubtClass, doubtLabel, doubtNote, facts, lineLink, methodLink, methodName, originLabel,
	originNote, prose, table, verdictClass,
} from "./parts.js";
import { withTooltip } from "./tooltip.js";
import { link } from "./visit.js";

/** @typedef {import("./replies").Call} Call */

/** @param {Call} call */
export function reasonOf(call) {
	const reason = call.real_reason ?? "";
	return call.cached && !reason.includes("cached") ? `${reason} (cached)` : reason;
}

/** @param {import("./replies").Stretch} since */
export function sinceWords(since) {
	return `${since.at_least ? "at least " : ""}since ${buildName({ id: since.build, label: since.label })}`;
}

/**
 * @param {Call} call
 * @param {string | null} build
 */
function describe(call, build) {
	return [
		div("tooltip-head", badge(call.verdict), methodName(call.callee ?? "unknown")),
		call.real_reason && element("p", { class: "reason" }, reasonOf(call)),
		call.targets.length > 0
			&& element("p", {}, "Inlined as ", call.targets.map(shortName).join(", ")),
		doubtNote(call),
		originNote(call) && element("p", {}, originNote(call), " ", call.trust),
		call.advice && element("p", {}, prose(call.advice)),
		editPlace(call, build),
		!call.verdict && element("p", {}, "The method that holds this call has no optimised code."),
		facts(call.callee_il_size !== null && `${call.callee_il_size} IL bytes`,
			call.cpu_share === null ? "no CPU samples" : `${cpuShare(call)} of CPU`,
			call.il_offset !== null && ilLabel(call.il_offset),
			call.since && `${call.since.verdict} ${sinceWords(call.since)}`,
			call.mark === "statement" && "only its statement is known"),
	];
}

/**
 * @param {Call} call
 * @param {string | null} build
 * @param {string} className
 * @param {...(import("./dom.js").Child | import("./dom.js").Child[])} children
 */
export function callLink(call, build, className, ...children) {
	// The code that was inlined is the target's, not the interface's or the delegate's.
	const href = call.targets.length === 1
		? link("search", { q: call.targets[0], build })
		: link(`method/${call.callee_id}`, { build });
	const doubt = doubtClass(call);
	const anchor = element("a", { href, class: `${className} ${verdictClass(call.verdict)} ${doubt}` },
		...children);
	anchor.dataset.callsite = call.callsite ?? "";
	anchor.ariaLabel = `${anchor.textContent}: ${call.verdict ?? "no data"}${doubt && `, ${doubt}`}`;
	return withTooltip(anchor, () => describe(call, build));
}

/**
 * A column is given only if it is the call's own; else the lines of its statement.
 * @param {Call} call
 */
function positionOf({ mark, line, column, end_line: endLine }) {
	if (mark === "call") {
		return `${line}:${column}`;
	}
	return endLine === line ? `${line}` : `${line}–${endLine}`;
}

/**
 * Calls in a method, by their callee, or calls to it, by their caller.
 * @param {Call[]} calls
 * @param {"callee" | "caller"} other
 * @param {string | null} build
 */
export function callTable(calls, other, build) {
	/** @param {Call} call */
	const placeOf = (call) => {
		if (call.line !== null) {
			return lineLink(call, call.caller_id, build,
				other === "caller" ? fileAndLine(call) : positionOf(call));
		}
		if (call.jit_added) {
			return "added by the JIT";
		}
		return call.il_offset === null ? "unplaced" : ilLabel(call.il_offset);
	};
	return table(other === "caller" ? "Calls to the method" : "Calls in the method", [
		{
			title: "Verdict",
			cell: (call) => {
				const verdict = badge(call.verdict);
				verdict.tabIndex = 0;
				withTooltip(verdict, () => describe(call, build));
				return [verdict, doubtLabel(call), originLabel(call)];
			},
		},
		{
			title: other === "caller" ? "In" : "Callee",
			cell: (call) => [
				methodLink(call[other], call[`${other}_id`], build, other === "caller" ? call : {}),
				call.real_reason && div("detail", reasonOf(call)),
				editPlace(call, build),
			],
		},
		{ title: "At", className: "number", cell: (call) => span("faint", placeOf(call)) },
		{ title: "IL", className: "number minor", cell: (call) => bytes(call.callee_il_size) },
	], calls);
}

/**
 * Marks a row, and the call in it, as what the address names.
 * @param {Element | undefined} row
 * @param {string | undefined} [callsite]
 */
export function singleOut(row, callsite) {
	row?.classList.add("sought");
	for (const anchor of row?.querySelectorAll("a") ?? []) {
		anchor.classList.toggle("singled-out", Boolean(callsite) && anchor.dataset.callsite === callsite);
	}
}
