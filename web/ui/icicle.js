// An inline tree as an icicle chart: a method is as wide as its IL plus that of all below it.
import { div, element, setChildren } from "./dom.js";
import { shortName, splitName } from "./format.js";
import { verdictClass } from "./parts.js";
import { withTooltip } from "./tooltip.js";
import { describeDecision, verdictOf } from "./tree.js";

/** @typedef {import("./replies").Decision} Decision */
/** @typedef {{name: string, decision?: Decision, size: number, children: Block[]}} Block */

const LEVEL_PX = 24;
const SIZE_IF_UNKNOWN = 8;
/** Narrower blocks, as a share of the chart, appear only on zooming in. */
const WIDTH_MIN = 0.002;
const LABEL_WIDTH_MIN = 0.07;
const TYPE_WIDTH_MIN = 0.3;

/**
 * @param {string} name
 * @param {number | null} ownSize
 * @param {Decision[]} decisions
 * @param {Decision} [decision]
 * @returns {Block}
 */
function measure(name, ownSize, decisions, decision) {
	const children = decisions.filter(({ discarded }) => !discarded)
		.map((child) => measure(child.callee, child.callee_il_size, child.children ?? [], child));
	const size = children.reduce((sum, child) => sum + child.size, ownSize || SIZE_IF_UNKNOWN);
	return { name, decision, size, children };
}

/**
 * @param {Block} block
 * @param {number} left In bytes.
 * @param {number} level
 * @param {number} total
 * @returns {{block: Block, left: number, level: number}[]}
 */
function layOut(block, left, level, total) {
	if (block.size / total < WIDTH_MIN) {
		return [];
	}
	let next = left;
	const below = block.children.flatMap((child) => {
		next += child.size;
		return layOut(child, next - child.size, level + 1, total);
	});
	return [{ block, left, level }, ...below];
}

/** @param {import("./replies").Tree} tree */
export function icicle(tree) {
	const root = measure(tree.root, tree.il_size, tree.decisions);
	// The tree beneath holds the same for the keyboard and for screen readers.
	const chart = element("div", {
		class: "icicle", role: "img", "aria-label": "The inline tree, sized by IL bytes",
	});

	/** @param {Block} top A click on a block zooms in to it, and one on the top zooms out. */
	function show(top) {
		const placed = layOut(top, 0, 0, top.size);
		setChildren(chart, placed.map(({ block, left, level }) => {
			const { decision } = block;
			const width = block.size / top.size;
			const label = width >= TYPE_WIDTH_MIN ? shortName(block.name) : splitName(block.name).member;
			const node = div(decision ? verdictClass(verdictOf(decision)) : "root",
				width >= LABEL_WIDTH_MIN && label);
			node.style.left = `${100 * left / top.size}%`;
			node.style.width = `${100 * width}%`;
			node.style.top = `${level * LEVEL_PX}px`;
			node.addEventListener("click", () => show(block === top ? root : block));
			return decision ? withTooltip(node, () => describeDecision(decision)) : node;
		}));
		const levels = placed.reduce((most, { level }) => Math.max(most, level + 1), 0);
		chart.style.height = `${levels * LEVEL_PX}px`;
	}

	show(root);
	return chart;
}
