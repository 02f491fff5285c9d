// A long run of rows of one height. Those out of sight stay plain text, which costs little to lay
// out and which the browser's own search still finds.
import { div } from "./dom.js";

const CHUNK_ROWS = 100;
const EAGER_CHUNKS = 3;

/** @type {WeakMap<Element, Rows>} */
const owners = new WeakMap();

/**
 * @typedef {object} RowSource
 * @property {number} count
 * @property {(index: number) => string} text
 * @property {(index: number) => HTMLElement} render
 */

export class Rows {
	/** @param {RowSource} source */
	constructor(source) {
		this.source = source;
		this.node = div("rows");
		/** @type {Map<Element, number>} The chunks that are still plain, with their first rows. */
		this.plain = new Map();
		this.observer = new IntersectionObserver((entries) => {
			entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => this.fill(target));
		});
		for (let first = 0; first < source.count; first += CHUNK_ROWS) {
			const chunk = div("plain", this.indexes(first).map(source.text).join("\n") + "\n");
			this.plain.set(chunk, first);
			this.node.append(chunk);
			this.observer.observe(chunk);
		}
		[...this.plain.keys()].slice(0, EAGER_CHUNKS).forEach((chunk) => this.fill(chunk));
		owners.set(this.node, this);
		this.fillToLink(this.node.firstElementChild, "nextElementSibling");
		this.fillToLink(this.node.lastElementChild, "previousElementSibling");
		this.node.addEventListener("focusin", ({ target }) => {
			const chunk = /** @type {Element} */ (target).closest(".rows > *");
			this.fillToLink(chunk?.nextElementSibling, "nextElementSibling");
			this.fillToLink(chunk?.previousElementSibling, "previousElementSibling");
		});
	}

	/**
	 * Tab would pass over the links that plain text has yet to become.
	 * @param {Element | null | undefined} first
	 * @param {"nextElementSibling" | "previousElementSibling"} direction
	 */
	fillToLink(first, direction) {
		for (let chunk = first; chunk; chunk = chunk[direction]) {
			this.fill(chunk);
			if (chunk.querySelector("a")) {
				return;
			}
		}
	}

	/** @param {number} first */
	indexes(first) {
		const length = Math.min(CHUNK_ROWS, this.source.count - first);
		return Array.from({ length }, (_, index) => first + index);
	}

	/** @param {Element} chunk */
	fill(chunk) {
		const first = this.plain.get(chunk);
		if (first !== undefined) {
			this.plain.delete(chunk);
			this.observer.unobserve(chunk);
			chunk.className = "";
			chunk.replaceChildren(...this.indexes(first).map(this.source.render));
		}
	}

	/**
	 * @param {number} index
	 * @returns {Element | undefined}
	 */
	row(index) {
		const chunk = this.node.children[Math.floor(index / CHUNK_ROWS)];
		if (!chunk) {
			return undefined;
		}
		this.fill(chunk);
		return chunk.children[index % CHUNK_ROWS];
	}
}

/**
 * Does at once what would else wait for the next frame.
 * @param {Element} root
 */
export function fillRowsInSight(root) {
	const inSight = [...root.querySelectorAll(".rows > .plain")].filter((chunk) => {
		const { top, bottom } = chunk.getBoundingClientRect();
		return bottom > 0 && top < innerHeight;
	});
	inSight.forEach((chunk) => owners.get(/** @type {Element} */ (chunk.parentElement))?.fill(chunk));
}
