// Where the reader is within a part of the page, so that redrawing it does not move them.
import { fillRowsInSight } from "./rows.js";

/**
 * @typedef {object} Place
 * @property {[label: string, left: number, top: number][]} scrolls
 * @property {{signature: string, index: number} | null} focus Of the elements with that signature.
 */

const FOCUSABLE = "a[href], button, input, select, [tabindex]";

/**
 * What tells an element from others, and is the same when it has been made anew.
 * @param {Element} node
 */
function signatureOf(node) {
	return node.id || JSON.stringify([
		node.closest(".scroller")?.ariaLabel, node.closest(".row")?.getAttribute("data-gutter"),
		node.getAttribute("data-href") ?? node.getAttribute("href") ?? node.ariaLabel ?? node.textContent,
	]);
}

/**
 * @param {Element} root
 * @param {string} signature
 */
function lookalikes(root, signature) {
	const all = /** @type {HTMLElement[]} */ ([...root.querySelectorAll(FOCUSABLE)]);
	return all.filter((node) => signatureOf(node) === signature);
}

/** @param {Element} root */
function focusIn(root) {
	const focused = document.activeElement;
	if (!focused || focused === root || !root.contains(focused)) {
		return null;
	}
	const signature = signatureOf(focused);
	return { signature, index: lookalikes(root, signature).findIndex((node) => node === focused) };
}

/**
 * @param {Element} root
 * @returns {Place}
 */
export function placeIn(root) {
	return {
		scrolls: [...root.querySelectorAll(".scroller")]
			.map((node) => [node.ariaLabel ?? "", node.scrollLeft, node.scrollTop]),
		focus: focusIn(root),
	};
}

/**
 * @param {Element} root
 * @param {Place} place
 */
export function returnTo(root, { scrolls, focus }) {
	for (const node of root.querySelectorAll(".scroller")) {
		const [, left, top] = scrolls.find(([label]) => label === node.ariaLabel) ?? ["", 0, 0];
		node.scrollTo(left, top);
	}
	fillRowsInSight(root);
	if (focus) {
		const found = lookalikes(root, focus.signature);
		(found[focus.index] ?? found.at(0))?.focus({ preventScroll: true });
	}
}

/**
 * Brings the line that the address names into view. Of two builds side by side, that is the new one.
 * @param {Element} root
 */
export function seek(root) {
	const row = [...root.querySelectorAll(".sought")].at(-1);
	const call = row?.querySelector(".singled-out");
	row?.scrollIntoView({ block: "center", inline: "start" });
	if (call instanceof HTMLElement) {
		call.focus();
	}
}
