// A part of a view that is redrawn only when its data changes, and keeps the reader's place.
import { ConnectionError } from "./api.js";
import { div, setChildren } from "./dom.js";
import { notice } from "./parts.js";
import { placeIn, returnTo } from "./place.js";

/** @typedef {import("./dom.js").Child} Child */

export class Slot {
	node = div("slot");
	shown = "";

	/** @param {Child | Child[]} content */
	draw(content) {
		const place = placeIn(this.node);
		const { scrollX, scrollY } = window;
		setChildren(this.node, content);
		if (this.node.isConnected) {
			scrollTo(scrollX, scrollY);
			returnTo(this.node, place);
		}
	}

	/**
	 * @template Data
	 * @param {Data} data
	 * @param {(data: Data) => Child | Child[]} render
	 */
	update(data, render) {
		const text = JSON.stringify([data]);
		if (text !== this.shown) {
			this.shown = text;
			this.draw(render(data));
		}
	}

	/** @param {Error} error One query's failure leaves the rest of the view standing. */
	fail(error) {
		if (error instanceof ConnectionError) {
			throw error;
		}
		this.update(error.message, notice);
	}
}
