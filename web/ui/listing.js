// A method's IL, with verdicts and what the compiler added.
import { callLink, callTable, reasonOf, singleOut } from "./calls.js";
import { div, span } from "./dom.js";
import { ilLabel, splitName } from "./format.js";
import { empty, scroller, verdictClass } from "./parts.js";
import { Rows } from "./rows.js";

/** @typedef {import("./replies").Listing} Listing */
/** @typedef {{text: string, callsite?: string | null, render: () => HTMLElement}} Line */

const OPCODE_COLUMNS = 11;

/** @param {string | null} added */
function addition(added) {
	return added && span("added", added);
}

/**
 * @param {string} text
 * @param {string} className
 * @param {string | null} [added]
 * @returns {Line}
 */
function plainLine(text, className, added = null) {
	return { text, render: () => div("row", span(className, text), addition(added)) };
}

/** @param {import("./replies").Handler} handler */
function handlerLine(handler) {
	const guarded = `${ilLabel(handler.try_offset)} to ${ilLabel(handler.try_end)}`;
	const kind = [handler.kind, handler.catch_type].filter(Boolean).join(" ");
	const handling = `${ilLabel(handler.handler_offset)} to ${ilLabel(handler.handler_end)}`;
	return plainLine(`.try ${guarded} ${kind} ${handling}`, "keyword", handler.added);
}

/**
 * @param {import("./replies").Instruction} instruction
 * @param {import("./replies").Call | undefined} call
 * @param {string | null} build
 * @returns {Line}
 */
function instructionLine({ offset, opcode, operand, added }, call, build) {
	const code = operand === null ? opcode : `${opcode.padEnd(OPCODE_COLUMNS)} `;
	const render = () => {
		const text = operand ?? "";
		const row = div("row", span("keyword", code),
			call ? callLink(call, build, "call", text.slice(splitName(text).namespace.length))
				: span(opcode === "ldstr" ? "string" : "", text),
			addition(added),
			call?.real_reason && span(`remark ${verdictClass(call.verdict)}`, reasonOf(call)));
		row.dataset.gutter = ilLabel(offset).slice("IL_".length);
		return row;
	};
	return { text: code + (operand ?? ""), callsite: call?.callsite, render };
}

/**
 * @param {Listing} listing
 * @param {string} [sought] A call site.
 */
export function listingPane(listing, sought) {
	if (listing.no_il) {
		return div("", empty(`No IL: ${listing.no_il}.`),
			listing.calls.length > 0 && callTable(listing.calls, "callee", listing.build));
	}
	const calls = new Map(listing.calls.map((call) => [call.il_offset, call]));
	const lines = [
		...listing.locals.map(({ type, name }, slot) =>
			plainLine(`.local ${slot}: ${type} ${name ?? ""}`, "keyword")),
		...listing.handlers.map(handlerLine),
		...listing.instructions.flatMap((instruction) => [
			...(instruction.statement
				? [plainLine(`// ${instruction.line}: ${instruction.statement}`, "comment")] : []),
			instructionLine(instruction, calls.get(instruction.offset), listing.build),
		]),
	];
	const rows = new Rows({
		count: lines.length,
		text: (index) => lines[index].text,
		render: (index) => lines[index].render(),
	});
	if (sought) {
		singleOut(rows.row(lines.findIndex(({ callsite }) => callsite === sought)), sought);
	}
	return scroller("code", "IL", rows.node);
}
