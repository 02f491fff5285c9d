// The small pieces that several views are made of.
import { div, element, span } from "./dom.js";
import { fileAndLine, splitName } from "./format.js";
import { link } from "./visit.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./replies").Verdict} Verdict */

/** @type {Verdict[]} */
export const VERDICTS = ["inlined", "refused", "mixed", "guarded", "intrinsic", "unreported"];

/**
 * The class that gives a verdict its colour, its sign and its underline.
 * @param {string | null} verdict
 */
export function verdictClass(verdict) {
	return `is-${verdict ?? "unknown"}`;
}

/**
 * @param {string | null} verdict
 * @param {string} [word]
 */
export function badge(verdict, word = verdict ?? "no data") {
	return span(`badge ${verdictClass(verdict)}`, word);
}

export function legend() {
	return div("legend", VERDICTS.map((verdict) => span(`call ${verdictClass(verdict)}`, verdict)),
		span("call is-unknown inferred", "inferred"));
}

/** @typedef {{placement: string | null}} Placed A call, a call site or a decision. */

/**
 * The class that puts a question mark after the verdict's sign.
 * @param {Placed} call
 */
export function doubtClass({ placement }) {
	return placement === "inferred" ? "inferred" : "";
}

/** @param {Placed} call */
export function doubtLabel({ placement }) {
	return placement === "inferred" && span("added", "inferred");
}

/** @param {Placed} call */
export function doubtNote({ placement }) {
	return placement === "inferred" && element("p", {}, "Inferred: this is the likeliest verdict, but "
		+ "not certain. The JIT's report fits a like call too, or OSR code may start at a later loop.");
}

/**
 * A method's name with its own part stressed.
 * @param {string} name
 * @param {{namespace?: boolean}} [options]
 */
export function methodName(name, { namespace = false } = {}) {
	const parts = splitName(name);
	return element("span", { class: "name", title: namespace ? null : name },
		namespace && [span("faint", parts.namespace), element("wbr")], parts.type, element("wbr"),
		element("b", {}, parts.member), parts.rest !== "()" && element("wbr"), span("faint", parts.rest));
}

/**
 * A call or a line in a method.
 * @typedef {{line?: number | null, call_line?: number | null, callsite?: string | null}} Spot
 */

/**
 * @param {string} id
 * @param {string | null | undefined} build
 * @param {Spot} spot
 */
function methodAddress(id, build, { line, call_line: callLine, callsite }) {
	return link(`method/${id}`, { build, line: callLine ?? line, call: callsite });
}

/**
 * @param {string | null} name
 * @param {string | null} id
 * @param {string | null} [build]
 * @param {Spot} [spot] Where to land in it.
 */
export function methodLink(name, id, build, spot = {}) {
	if (name === null || id === null) {
		return span("faint", "unknown");
	}
	return element("a", { href: methodAddress(id, build, spot) }, methodName(name));
}

/**
 * Cart.cs:7, as a link to that line.
 * @param {Spot & {file: string | null, line: number | null}} spot
 * @param {string | null} id Of the method that holds it.
 * @param {string | null} build
 * @param {string} [text]
 */
export function lineLink(spot, id, build, text = fileAndLine(spot)) {
	return id === null || text === ""
		? text : element("a", { class: "line", href: methodAddress(id, build, spot) }, text);
}

/** @type {Record<string, string | undefined>} */
const ORIGIN_NOTES = {
	predicted: "Predicted: a forced compilation gave this, and running code may differ.",
	precompiled: "Precompiled: this is read from a ReadyToRun image, not from the JIT.",
};

/** @param {{origin?: string | null}} row What was observed needs no word. */
export function originLabel({ origin }) {
	return origin && ORIGIN_NOTES[origin] && span("added", origin);
}

/** @param {{origin?: string | null}} row */
export function originNote({ origin }) {
	return origin ? ORIGIN_NOTES[origin] : undefined;
}

/**
 * The daemon's sentences have commands and keywords in backquotes. List`1 has none.
 * @param {string | null} text
 */
export function prose(text) {
	return (text ?? "").split(/(?<!\S)`([^`]+)`(?!\d)/)
		.map((part, index) => (index % 2 === 1 ? element("code", {}, part) : part));
}

/** @param {...(Child | Child[])} children */
export function notice(...children) {
	return element("p", { class: "notice" }, ...children);
}

/** @param {...(Child | Child[])} children */
export function empty(...children) {
	return element("p", { class: "empty" }, ...children);
}

/**
 * Whether the recording is to blame for what could not be judged.
 * @param {import("./replies").Coverage} coverage
 */
export function isPoor(coverage) {
	return coverage.gap_detail !== null || !coverage.all_known || coverage.judged_sites === 0;
}

/**
 * How much of a build's own code could be judged.
 * @param {import("./replies").Coverage} coverage
 */
export function coverageNotice(coverage) {
	const { service, summary, detail, gap_detail: gap } = coverage;
	const sentences = new Set([summary, detail, gap].filter(Boolean));
	return (isPoor(coverage) ? notice : empty)(`${service}: `, prose([...sentences].join(" ")));
}

/**
 * @param {Child} title
 * @param {Child | Child[]} tools Shown beside the title.
 * @param {...(Child | Child[])} children
 */
export function card(title, tools, ...children) {
	return element("section", { class: "card" },
		div("card-head", element("h2", {}, title), tools), ...children);
}

/**
 * A region that scrolls by itself, with the keyboard too.
 * @param {string} className
 * @param {string} label
 * @param {...(Child | Child[])} children
 */
export function scroller(className, label, ...children) {
	const attributes = { class: `scroller ${className}`, role: "group", "aria-label": label };
	return element("div", { ...attributes, tabindex: 0 }, ...children);
}

/**
 * @template Row
 * @typedef {object} Column
 * @property {Child} title
 * @property {(row: Row) => Child | Child[]} cell
 * @property {string} [className] "number" aligns right; "minor" is left out on a narrow screen,
 *   where a "narrow-only" part of another cell may stand in for it.
 * @property {"ascending" | "descending"} [sorted]
 */

/**
 * @template Row
 * @param {string} label
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function table(label, columns, rows) {
	const head = columns.map(({ title, className, sorted }) =>
		element("th", { scope: "col", class: className, "aria-sort": sorted }, title));
	const body = rows.map((row) => element("tr", {},
		columns.map(({ cell, className }) => element("td", { class: className }, cell(row)))));
	return scroller("table", label, element("table", {},
		element("thead", {}, element("tr", {}, head)), element("tbody", {}, body)));
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string | null | undefined} chosen
 * @param {(value: string) => void} changed
 */
export function picker(label, options, chosen, changed) {
	const select = element("select", { id: `pick-${label.toLowerCase()}` }, options.map(
		([value, text]) => element("option", { value, selected: value === chosen }, text)));
	select.addEventListener("change", () => changed(select.value));
	return element("label", { class: "picker" }, label, select);
}

/** @param {import("./visit.js").Visit} visit */
export function scopePicker(visit) {
	return picker("Scope", [["", "own code"], ["all", "all code"]], visit.parameters.scope,
		(scope) => visit.go({ scope, change: undefined, site: undefined }));
}

/**
 * @param {Child} title
 * @param {...(Child | Child[])} tools
 */
export function heading(title, ...tools) {
	return div("heading", element("h1", {}, title), div("tools", ...tools));
}

/** @param {...(Child | Child[])} items Empty ones are left out. */
export function facts(...items) {
	return element("ul", { class: "facts" },
		items.flat().filter(Boolean).map((item) => element("li", {}, item)));
}
