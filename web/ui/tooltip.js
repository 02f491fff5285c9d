// One tooltip for the whole page, shown on hover and on focus, and dismissed by Escape.
import { byId, setChildren } from "./dom.js";

/** @typedef {() => import("./dom.js").Child[]} Describe */

const MARGIN = 8;
const OVERHANG = 64;

/** @type {WeakMap<Element, Describe>} */
const descriptions = new WeakMap();
/** @type {Element | null} */
let described = null;

/**
 * @template {Element} T
 * @param {T} node
 * @param {Describe} describe
 */
export function withTooltip(node, describe) {
	descriptions.set(node, describe);
	node.setAttribute("data-tooltip", "");
	return node;
}

export function hideTooltip() {
	described?.removeAttribute("aria-describedby");
	described = null;
	byId("tooltip").hidden = true;
}

function place() {
	if (!described?.isConnected) {
		hideTooltip();
		return;
	}
	const tooltip = byId("tooltip");
	const anchor = described.getBoundingClientRect();
	const { width, height } = tooltip.getBoundingClientRect();
	const right = document.documentElement.clientWidth - MARGIN;
	const fitsBelow = anchor.bottom + MARGIN + height <= innerHeight;
	const top = fitsBelow ? anchor.bottom + MARGIN : anchor.top - MARGIN - height;
	const left = anchor.left - OVERHANG;
	tooltip.style.left = `${Math.max(MARGIN, Math.min(left, right - width))}px`;
	tooltip.style.top = `${Math.max(MARGIN, top)}px`;
}

/** @param {Event} event */
function showFor({ target }) {
	const node = target instanceof Element ? target.closest("[data-tooltip]") : null;
	if (node === described) {
		return;
	}
	hideTooltip();
	const describe = node && descriptions.get(node);
	if (describe) {
		described = node;
		node.setAttribute("aria-describedby", "tooltip");
		setChildren(byId("tooltip"), describe());
		byId("tooltip").hidden = false;
		place();
	}
}

export function startTooltips() {
	// Not pointerover: that also fires when focusing scrolls other content under a resting pointer.
	document.addEventListener("pointermove", showFor);
	document.addEventListener("focusin", showFor);
	document.addEventListener("focusout", hideTooltip);
	document.addEventListener("scroll", place, { capture: true, passive: true });
	document.addEventListener("keydown", ({ key }) => key === "Escape" && hideTooltip());
}
