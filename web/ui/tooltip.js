// One tooltip for the whole page, shown on hover and on focus, and dismissed by Escape.
import { byId, div, setChildren } from "./dom.js";

/** @typedef {() => import("./dom.js").Child[]} Describe */

const MARGIN = 8;
const OVERHANG = 64;

/** @type {WeakMap<Element, Describe>} */
const descriptions = new WeakMap();
/** @type {Element | null} */
let described = null;
/** A finger cannot hover, so its first tap on a link explains it, and only the second follows it. */
let isFirstTap = false;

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

export function isTooltipShown() {
	return described !== null;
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
function describedBy({ target }) {
	return target instanceof Element ? target.closest("[data-tooltip]") : null;
}

/** @param {Event} event */
function showFor(event) {
	const node = describedBy(event);
	if (node === described) {
		return;
	}
	hideTooltip();
	const describe = node && descriptions.get(node);
	if (describe) {
		described = node;
		node.setAttribute("aria-describedby", "tooltip");
		setChildren(byId("tooltip"), describe(),
			isFirstTap && node.hasAttribute("href") && div("detail", "Tap it again to go there."));
		byId("tooltip").hidden = false;
		place();
	}
}

/** @param {PointerEvent} event */
function notePress(event) {
	const node = describedBy(event);
	isFirstTap = event.pointerType === "touch" && node !== null && node !== described;
	if (!node) {
		hideTooltip();
	}
}

/** @param {MouseEvent} event */
function explainFirstTap(event) {
	if (isFirstTap) {
		event.preventDefault();
		showFor(event);
	}
	isFirstTap = false;
}

export function startTooltips() {
	document.addEventListener("pointerdown", notePress);
	document.addEventListener("click", explainFirstTap, { capture: true });
	// Not pointerover: that also fires when focusing scrolls other content under a resting pointer.
	document.addEventListener("pointermove", showFor);
	document.addEventListener("focusin", showFor);
	document.addEventListener("focusout", hideTooltip);
	document.addEventListener("scroll", place, { capture: true, passive: true });
	document.addEventListener("keydown", ({ key }) => key === "Escape" && hideTooltip());
}
