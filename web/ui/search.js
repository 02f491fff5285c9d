// The search box: methods as you type, chosen with the arrow keys and Enter.
import { get } from "./api.js";
import { byId, element, setChildren, span } from "./dom.js";
import { methodName } from "./parts.js";
import { link } from "./visit.js";

/** @typedef {import("./replies").ListedMethod} ListedMethod */

const PAUSE_MS = 100;
const MATCHES_SHOWN = 12;

/**
 * Leaves out a bracket that has yet to be closed, and all after it.
 * @param {string} text
 */
function withoutOpenBracket(text) {
	const opened = [];
	for (let at = 0; at < text.length; at++) {
		if ("(<[".includes(text[at])) {
			opened.push(at);
		} else if (")>]".includes(text[at]) && opened.pop() === undefined) {
			return text.slice(0, at);
		}
	}
	return text.slice(0, opened[0]);
}

/**
 * What the text names, then what it is part of; own code before the rest.
 * @param {string} typed
 * @param {number} limit
 * @param {typeof get} ask
 */
export async function findMethods(typed, limit, ask) {
	const text = /\boperator\b/.test(typed) ? typed.trim() : withoutOpenBracket(typed).trim();
	if (!/[^.:+/\s]/.test(text)) {
		return [];
	}
	const names = /^[\p{L}\p{N}_.+:]+$/u.test(text) && !/:\d+$/.test(text)
		? [text, `*${text}*`] : [text];
	/** @type {Map<string, ListedMethod>} */
	const found = new Map();
	for (const scope of ["own", "all"]) {
		for (const q of names) {
			if (found.size < limit) {
				/** @type {{items: ListedMethod[]}} */
				const { items } = await ask("v1/methods", { q, scope, limit });
				items.forEach((method) => found.set(method.id, method));
			}
		}
	}
	return [...found.values()].slice(0, limit);
}

class SearchBox {
	input = /** @type {HTMLInputElement} */ (byId("search"));
	list = byId("matches");
	/** @type {ListedMethod[]} */
	matches = [];
	active = 0;
	/** The text that the matches are for. */
	searched = "";
	timer = 0;

	/** @param {boolean} open */
	setOpen(open) {
		this.list.hidden = !open;
		this.input.ariaExpanded = String(open);
		if (!open) {
			this.input.removeAttribute("aria-activedescendant");
		}
	}

	/** @param {number} index */
	activate(index) {
		this.active = (index + this.matches.length) % this.matches.length;
		[...this.list.children].forEach((option, at) => {
			option.ariaSelected = String(at === this.active);
		});
		this.input.setAttribute("aria-activedescendant", `match-${this.active}`);
		this.list.children[this.active].scrollIntoView({ block: "nearest" });
	}

	/** @param {string} address */
	leaveFor(address) {
		this.input.value = "";
		this.input.blur();
		location.hash = address;
	}

	/**
	 * @param {ListedMethod} method
	 * @param {number} index
	 */
	option(method, index) {
		const click = () => this.leaveFor(link(`method/${method.id}`));
		return element("li", { id: `match-${index}`, role: "option", click },
			methodName(method.name, { namespace: true }), span("faint", method.assembly));
	}

	async search() {
		const text = this.input.value;
		let problem = "No recorded method matches.";
		const matches = await findMethods(text, MATCHES_SHOWN, get).catch((error) => {
			problem = error.message;
			return [];
		});
		if (text !== this.input.value || document.activeElement !== this.input) {
			return;
		}
		this.matches = matches;
		this.searched = text;
		this.input.removeAttribute("aria-activedescendant");
		setChildren(this.list, matches.length > 0
			? matches.map((method, index) => this.option(method, index))
			: element("li", { role: "option", "aria-disabled": "true", class: "faint" }, problem));
		this.setOpen(text.trim() !== "");
		if (matches.length > 0) {
			this.activate(0);
		}
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const text = this.input.value;
		const current = !this.list.hidden && this.searched === text && this.matches.length > 0;
		if ((event.key === "ArrowDown" || event.key === "ArrowUp") && current) {
			event.preventDefault();
			this.activate(this.active + (event.key === "ArrowDown" ? 1 : -1));
		} else if (event.key === "Enter" && !event.isComposing && text.trim() !== "") {
			this.leaveFor(current && !event.shiftKey
				? link(`method/${this.matches[this.active].id}`) : link("search", { q: text }));
		} else if (event.key === "Escape") {
			this.input.blur();
		}
	}
}

export function startSearch() {
	const box = new SearchBox();
	const searchSoon = () => {
		clearTimeout(box.timer);
		box.timer = window.setTimeout(() => box.search(), PAUSE_MS);
	};
	box.input.addEventListener("input", searchSoon);
	box.input.addEventListener("focus", searchSoon);
	box.input.addEventListener("keydown", (event) => box.press(event));
	box.input.addEventListener("blur", () => box.setOpen(false));
	// The box keeps the focus, or its list would close before the click arrives.
	box.list.addEventListener("pointerdown", (event) => event.preventDefault());
	document.addEventListener("keydown", (event) => {
		if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
			event.preventDefault();
			box.input.focus();
		}
	});
}
