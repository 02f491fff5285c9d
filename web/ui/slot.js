// A part of a view that is redrawn only when its data changes, and keeps the reader's place.
import { ConnectionError } from "./api.js";
import { div, setChildren } from "./dom.js";
import { notice } from "./parts.js";
import { placeIn, returnTo } from "./place.js";
import { hideTooltip, isTooltipShown } from "./tooltip.js";

/** @typedef {import("./dom.js").Child} Child */

const RETRY_MS = 100;

export class Slot {
	node = div("slot");
	shown = "";
	retry = 0;

	/** Redrawing now would swallow a click, or close a drop-down. */
	isHeld() {
		// Within :is(), a browser that does not know :open ignores it.
		return this.node.matches(":active") || this.node.querySelector("select:is(:open)") !== null;
	}

	/** @param {Child | Child[]} content */
	draw(content) {
		clearTimeout(this.retry);
		if (this.isHeld()) {
			this.retry = setTimeout(() => this.draw(content), RETRY_MS);
			return;
		}
		const place = placeIn(this.node);
		const hadTooltip = isTooltipShown();
		const { scrollX, scrollY } = window;
		setChildren(this.node, content);
		if (!this.node.isConnected) {
			return;
		}
		// Even scrolling to the same place would stop a smooth scroll that is under way.
		if (window.scrollY !== scrollY) {
			scrollTo(scrollX, scrollY);
		}
		returnTo(this.node, place);
		// Giving the focus back shows its tooltip, which the reader may have dismissed.
		if (!hadTooltip) {
			hideTooltip();
		}
	}

	/** @param {unknown} data */
	shows(data) {
		return JSON.stringify([data]) === this.shown;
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
