// The search box: methods and files as you type, chosen with the arrow keys and Enter.
import { get } from "./api.js";
import { byId, element, setChildren, span } from "./dom.js";
import { fileName } from "./format.js";
import { methodName } from "./parts.js";
import { link } from "./visit.js";

/** @typedef {import("./replies").ListedMethod} ListedMethod */
/** @typedef {{label: HTMLElement, assembly: string | null, size: number | null, address: string}} Match */
/** @typedef {{service?: string, build?: string}} Scope */

const PAUSE_MS = 100;
const MATCHES_SHOWN = 12;
const FILE_NAME = /\.(cs|vb|fs|razor|cshtml)$/i;
const SOURCE_LINE = /\.\w+(?::(?:line )?|\()(\d+)(?:[:,]\d+)?\)?$/;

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
 * A glob takes no type arguments: Box<T>.Fet becomes Box.Fet.
 * @param {string} text
 * @returns {string}
 */
function withoutTypeArguments(text) {
	const shorter = text.replace(/(?<=[\p{L}\p{N}_])(<[^<>]*>|`\d+)/u, "");
	return shorter === text ? text : withoutTypeArguments(shorter);
}

/**
 * What the text names, then what it is part of; own code before the rest.
 * @param {string} typed
 * @param {number} limit
 * @param {typeof get} ask
 */
async function findMethods(typed, limit, ask) {
	const text = /\boperator\b/.test(typed) ? typed.trim() : withoutOpenBracket(typed).trim();
	if (!/[^.:+/\s]/.test(text)) {
		return [];
	}
	const plain = withoutTypeArguments(text);
	const names = /^[\p{L}\p{N}_.+:]+$/u.test(plain) && !SOURCE_LINE.test(text)
		? [text, `*${plain}*`] : [text];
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

/**
 * The own files whose paths end in the text, in each service's latest build unless one is named.
 * @param {string} text
 * @param {Scope} scope
 * @param {typeof get} ask
 * @returns {Promise<Match[]>}
 */
async function findFiles(text, { service, build }, ask) {
	const ending = `/${text.replaceAll("\\", "/").replace(/^[./]*\//, "")}`.toLowerCase();
	/** @type {{items: import("./replies").Service[]}} */
	const services = await ask("v1/services", { service, build, limit: 1000 });
	const lists = services.items.flatMap((each) => build ?? each.latest_build ?? []).map(async (id) => {
		/** @type {{items: import("./replies").ListedFile[]}} */
		const { items } = await ask("v1/files", { service, build: id, scope: "own", limit: 10000 });
		return items.filter(({ file }) => `/${file.replaceAll("\\", "/")}`.toLowerCase().endsWith(ending))
			.map((row) => ({
				label: element("b", { class: "name", title: row.file }, fileName(row.file)),
				assembly: row.assembly, size: null, address: link(`file/${row.id}`, { service, build: id }),
			}));
	});
	return (await Promise.all(lists)).flat();
}

/**
 * @param {string} typed
 * @param {number} limit
 * @param {Scope} scope
 * @param {typeof get} ask
 * @returns {Promise<Match[]>}
 */
export async function findMatches(typed, limit, scope, ask) {
	const text = typed.trim();
	const files = FILE_NAME.test(text) ? await findFiles(text, scope, ask) : [];
	if (files.length > 0) {
		return files.slice(0, limit);
	}
	const line = text.match(SOURCE_LINE)?.[1];
	const methods = await findMethods(text, limit,
		(path, parameters) => ask(path, { ...parameters, ...scope }));
	return methods.map(({ id, name, assembly, il_size: size }) => ({
		label: methodName(name, { namespace: true }), assembly, size,
		address: link(`method/${id}`, { ...scope, line }),
	}));
}

class SearchBox {
	input = /** @type {HTMLInputElement} */ (byId("search"));
	list = byId("matches");
	/** @type {Match[]} */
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
	 * @param {Match} match
	 * @param {number} index
	 */
	option({ label, assembly, address }, index) {
		const click = () => this.leaveFor(address);
		return element("li", { id: `match-${index}`, role: "option", click }, label, span("faint", assembly));
	}

	async search() {
		const text = this.input.value;
		let problem = "No recorded method or file matches.";
		const matches = await findMatches(text, MATCHES_SHOWN, {}, get).catch((error) => {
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
			? matches.map((match, index) => this.option(match, index))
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
				? this.matches[this.active].address : link("search", { q: text }));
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
