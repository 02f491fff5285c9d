// One compilation's decisions, as a tree that folds.
import { div, element, setChildren, span } from "./dom.js";
import { bytes, counted, fileAndLine, shortName } from "./format.js";
import { badge, doubtLabel, doubtNote, facts, lineLink, methodName, scroller, verdictClass }
	from "./parts.js";
import { Rows } from "./rows.js";
import { withTooltip } from "./tooltip.js";
import { link } from "./visit.js";

/** @typedef {import("./replies").Decision} Decision */
/** @typedef {import("./visit.js").Visit["memory"]} Memory */
/** @typedef {{decision: Decision, depth: number}} Line */

const INDENT_PX = 14;
const OPEN_AT_FIRST_MAX = 300;

/** @param {Decision} decision */
export function verdictOf({ inlined, guarded, discarded }) {
	if (discarded) {
		return "unreported";
	}
	if (!inlined) {
		return "refused";
	}
	return guarded ? "guarded" : "inlined";
}

/** @param {Decision} decision */
function wordFor(decision) {
	return decision.discarded ? "discarded" : verdictOf(decision);
}

/** @param {Decision} decision */
export function describeDecision(decision) {
	return [
		div("tooltip-head", badge(verdictOf(decision), wordFor(decision)), methodName(decision.callee)),
		decision.reason && element("p", { class: "reason" }, decision.real_reason),
		decision.discarded && element("p", {}, "It is not in the code: its caller was not inlined "
			+ "after all, or OSR code starts after it."),
		doubtNote(decision),
		decision.trust && element("p", {}, decision.trust),
		facts(decision.callee_il_size !== null && `${decision.callee_il_size} IL bytes`,
			fileAndLine(decision), `placement ${decision.placement}`),
	];
}

/**
 * @param {Decision[]} decisions
 * @param {(decision: Decision) => boolean} isOpen
 * @param {number} depth
 * @returns {Line[]}
 */
function flatten(decisions, isOpen, depth = 0) {
	return decisions.flatMap((decision) => [
		{ decision, depth },
		...(isOpen(decision) ? flatten(decision.children ?? [], isOpen, depth + 1) : []),
	]);
}

class TreePane {
	/**
	 * @param {import("./replies").Tree} tree
	 * @param {Memory} memory It keeps which rows are open.
	 */
	constructor(tree, memory) {
		const key = `tree ${tree.id}`;
		this.build = tree.build;
		this.roots = [...tree.decisions, ...tree.unplaced];
		this.all = flatten(this.roots, () => true).map(({ decision }) => decision);
		const opensAll = this.all.length <= OPEN_AT_FIRST_MAX;
		/** @type {Set<Decision>} */
		this.open = new Set(memory[key]?.map((index) => this.all[index])
			?? this.all.filter(({ inlined }) => inlined && opensAll));
		this.remember = () => {
			memory[key] = [...this.all.keys()].filter((index) => this.open.has(this.all[index]));
		};
		this.node = scroller("code tree", "Inline tree");
		this.show();
	}

	show() {
		const lines = flatten(this.roots, (decision) => this.open.has(decision));
		const { scrollTop } = this.node;
		const rows = new Rows({
			count: lines.length,
			text: (index) => "  ".repeat(lines[index].depth) + shortName(lines[index].decision.callee),
			render: (index) => this.row(lines[index], index),
		});
		this.remember();
		setChildren(this.node, rows.node);
		this.node.scrollTop = scrollTop;
		return rows;
	}

	/**
	 * @param {Decision} decision
	 * @param {number} index Of its row, which folding leaves where it is.
	 */
	toggle(decision, index) {
		const click = () => {
			if (!this.open.delete(decision)) {
				this.open.add(decision);
			}
			this.show().row(index)?.querySelector("button")?.focus({ preventScroll: true });
		};
		return element("button", {
			type: "button", class: "twist", click,
			"aria-expanded": String(this.open.has(decision)),
			"aria-label": `Calls in ${shortName(decision.callee)}`,
		});
	}

	/**
	 * @param {Line} line
	 * @param {number} index
	 */
	row({ decision, depth }, index) {
		const verdict = verdictClass(verdictOf(decision));
		const name = shortName(decision.callee);
		const callee = element("a", {
			href: link(`method/${decision.callee_id}`, { build: this.build }),
			class: `call ${verdict}`, "aria-label": `${name}: ${wordFor(decision)}`,
		}, name);
		const twist = decision.children?.length ? this.toggle(decision, index) : span("twist");
		const line = String(decision.call_line ?? decision.line ?? "");
		twist.style.marginLeft = `min(${depth * INDENT_PX}px, 30%)`;
		return div("row",
			element("span", { class: "at", title: fileAndLine(decision) },
				lineLink(decision, decision.caller_id, this.build, line)),
			twist,
			withTooltip(callee, () => describeDecision(decision)),
			span("size", bytes(decision.callee_il_size)),
			decision.placement === "unplaced" && span("added", "unplaced"),
			doubtLabel(decision),
			decision.jit_added && span("added", "added by the JIT"),
			decision.reason && span(`remark ${verdict}`, decision.real_reason));
	}

	/** @param {Decision[]} decisions */
	openOnly(decisions) {
		this.open = new Set(decisions);
		this.show();
	}
}

/**
 * @param {import("./replies").Tree} tree
 * @param {Memory} memory
 */
export function treePane(tree, memory) {
	const pane = new TreePane(tree, memory);
	return [
		div("pane-tools", span("faint", counted(pane.all.length, "decision")),
			element("button", { type: "button", click: () => pane.openOnly(pane.all) }, "Expand all"),
			element("button", { type: "button", click: () => pane.openOnly([]) }, "Collapse all")),
		pane.node,
	];
}
