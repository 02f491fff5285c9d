// Elements are only ever built here, from nodes and text, so no name or source line can be markup.

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | EventListener>} Attributes */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes A function listens to the event of that name.
 * @param {(Child | Child[])[]} children
 */
function fill(node, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function") {
			node.addEventListener(name, value);
		} else if (value !== null && value !== undefined && value !== false) {
			node.setAttribute(name, value === true ? "" : String(value));
		}
	}
	for (const child of children.flat()) {
		if (child !== null && child !== undefined && child !== false) {
			node.append(child instanceof Node ? child : String(child));
		}
	}
	return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 */
export function element(tag, attributes = {}, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 */
export function shape(tag, attributes = {}, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} className
 * @param {...(Child | Child[])} children
 */
export function div(className, ...children) {
	return element("div", { class: className }, ...children);
}

/**
 * @param {string} className
 * @param {...(Child | Child[])} children
 */
export function span(className, ...children) {
	return element("span", { class: className }, ...children);
}

/**
 * @param {Element} node
 * @param {...(Child | Child[])} children
 */
export function setChildren(node, ...children) {
	node.replaceChildren();
	fill(node, {}, children);
}

/** @param {string} id One of index.html's. */
export function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}
