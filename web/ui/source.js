// Source text with each call marked by its verdict.
import { callLink, reasonOf, singleOut } from "./calls.js";
import { div, element, span } from "./dom.js";
import { splitName } from "./format.js";
import { notice, scroller, verdictClass } from "./parts.js";
import { Rows } from "./rows.js";
import { highlighter } from "./syntax.js";

/** @typedef {import("./replies").Call} Call */
/** @typedef {import("./replies").Text} Text */
/** @typedef {import("./syntax.js").Token} Token */
/** @typedef {{line?: string | number | null, call?: string}} Sought The call is a call site's id. */
/** @typedef {{start: number, end: number, call: Call}} Mark Columns count from 0 here. */

/**
 * @param {Call} call
 * @param {string} line The one that it starts on.
 * @returns {Mark}
 */
function markOf(call, line) {
	const end = call.end_line === call.line ? (call.end_column ?? 1) - 1 : line.length;
	return { start: (call.column ?? 1) - 1, end: Math.min(end, line.length), call };
}

/**
 * Of the marks around a column, the shortest: in a[F(i)], F lies within the indexer.
 * @param {Mark[]} marks
 * @param {number} column
 */
function innermost(marks, column) {
	return marks.filter(({ start, end }) => start <= column && column < end)
		.sort((a, b) => (a.end - a.start) - (b.end - b.start))[0];
}

/**
 * @param {string} line
 * @param {Token[]} tokens
 * @param {number} from
 * @param {number} to
 */
function colour(line, tokens, from, to) {
	/** @type {(HTMLElement | string)[]} */
	const pieces = [];
	let at = from;
	for (const token of tokens.filter(({ start, end }) => end > from && start < to)) {
		const start = Math.max(token.start, from);
		const end = Math.min(token.end, to);
		pieces.push(line.slice(at, start), span(token.kind, line.slice(start, end)));
		at = end;
	}
	return [...pieces, line.slice(at, to)];
}

/**
 * @param {string} line
 * @param {Token[]} tokens
 * @param {{exact: Mark[], indent: number, build: string | null}} marks
 */
function annotate(line, tokens, { exact, indent, build }) {
	const edges = exact.flatMap(({ start, end }) => [start, end]);
	const cuts = [...new Set([indent, ...edges, line.length])].filter((at) => at >= indent)
		.sort((a, b) => a - b);
	return cuts.slice(1).flatMap((to, index) => {
		const from = cuts[index];
		const mark = innermost(exact, from);
		if (mark) {
			const className = mark.end === to ? "call" : "call continues";
			return [callLink(mark.call, build, className, line.slice(from, to))];
		}
		return colour(line, tokens, from, to);
	});
}

/** @param {string} callee */
function chipName(callee) {
	const { type, member, rest } = splitName(callee);
	const generated = rest.match(/\)\.([^()]+)\([^()]*\)$/)?.[1];
	return generated ?? (member === ".ctor" ? `new ${type.slice(0, -1)}` : member.replace(/^get_/, ""));
}

/**
 * Calls that have no place of their own in the text follow the line, and so do reasons.
 * @param {Mark[]} exact
 * @param {Mark[]} unmarked
 * @param {string | null} build
 */
function trailer(exact, unmarked, build) {
	const refusals = exact.map(({ call }) => call).filter((call) => call.real_reason);
	const reasons = new Map(refusals.map((call) => [reasonOf(call), call.verdict]));
	return [
		...unmarked.map(({ call }) =>
			callLink(call, build, "chip", chipName(call.callee ?? "unknown"))),
		...[...reasons].map(([reason, verdict]) => span(`remark ${verdictClass(verdict)}`, reason)),
	];
}

/** @param {string[]} lines */
function commonIndent(lines) {
	const indents = lines.filter((line) => line.trim() !== "").map((line) => line.search(/\S/));
	return indents.reduce((least, indent) => Math.min(least, indent), indents[0] ?? 0);
}

/** @param {Call[]} calls */
function groupByLine(calls) {
	/** @type {Map<number | null, Call[]>} */
	const groups = new Map();
	for (const call of calls) {
		const group = groups.get(call.line) ?? [];
		group.push(call);
		groups.set(call.line, group);
	}
	return groups;
}

/**
 * Returns a function that renders a line, by its index.
 * @param {Text} text
 */
function lineRenderer({ lines, calls, build, first_line: firstLine }) {
	const callsByLine = groupByLine(calls);
	const tokensOf = highlighter(lines);
	const indent = commonIndent(lines);
	return (/** @type {number} */ index) => {
		const line = lines[index];
		const number = (firstLine ?? 1) + index;
		const marks = (callsByLine.get(number) ?? []).map((call) => markOf(call, line));
		const vague = marks.filter(({ call }) => call.mark !== "call" && call.verdict);
		const placed = marks.filter(({ call }) => call.mark === "call");
		// In x.Count += 1 a getter and a setter share one name.
		const exact = placed.filter((mark) => placed.find(({ start }) => start === mark.start) === mark);
		const unmarked = [...placed.filter((mark) => !exact.includes(mark)), ...vague];
		const row = div("row", annotate(line, tokensOf(index), { exact, indent, build }),
			trailer(exact, unmarked, build));
		row.dataset.gutter = String(number);
		return row;
	};
}

/**
 * The line of the call, if the text has that call, or else the line given.
 * @param {Text} text
 * @param {Sought} sought
 * @returns {number} Its index, or -1.
 */
function indexOfSought({ lines, calls, first_line: firstLine }, { line, call }) {
	const number = calls.find(({ callsite }) => callsite === call)?.line ?? Number(line);
	const index = number - (firstLine ?? 1);
	return index in lines ? index : -1;
}

/**
 * @param {Text} text
 * @param {string} label
 * @param {{order?: (number | null)[], changed?: Set<number>, sought?: Sought}} [options] The lines
 *   to show, by index, with null for a gap; those to mark as changed; and one to single out.
 */
export function sourcePane(text, label, { order = [...text.lines.keys()], changed, sought = {} } = {}) {
	const render = lineRenderer(text);
	const rows = new Rows({
		count: order.length,
		text: (at) => text.lines[order[at] ?? -1] ?? "",
		render: (at) => {
			const index = order[at];
			if (index === null) {
				return div("row gap");
			}
			const row = render(index);
			row.classList.toggle("changed", changed?.has(index) ?? false);
			return row;
		},
	});
	singleOut(rows.row(order.indexOf(indexOfSought(text, sought))), sought.call);
	return scroller("code", label, rows.node);
}

/**
 * A view's own source. The address names a line of it, and a click on another puts that there.
 * @param {import("./visit.js").Visit} visit
 * @param {Text} text
 */
export function addressedSource(visit, text) {
	const { line, call } = visit.parameters;
	const pane = sourcePane(text, "Source", { sought: { line, call } });
	if ((line ?? call) && !pane.querySelector(".sought")) {
		visit.complaints.add(`${line ? `Line ${line}` : "That call"} is not in this source.`);
	}
	pane.addEventListener("click", ({ target }) => {
		const row = /** @type {Element} */ (target).closest(".row");
		const callsite = /** @type {Element} */ (target).closest("a")?.dataset.callsite;
		if (row) {
			pane.querySelectorAll(".sought, .singled-out")
				.forEach((node) => node.classList.remove("sought", "singled-out"));
			singleOut(row, callsite);
			visit.note({ line: row.getAttribute("data-gutter") ?? undefined, call: callsite });
		}
	});
	return pane;
}

/**
 * Why there is no text, with the Source Link if there is one.
 * @param {Text} text
 */
export function noSourceNotice({ no_source: cause, link: address }) {
	return notice(`No source: ${cause}. `, address && /^https?:\/\//.test(address)
		&& element("a", { href: address, rel: "noreferrer" }, "Open its Source Link"));
}
