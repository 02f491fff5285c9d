// One showing of a view: its address, and the requests that it has made.
import { addressOf, get, queryString } from "./api.js";

/** @typedef {import("./api.js").Parameters} Parameters */
/** @typedef {import("./dom.js").Child} Child */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {Child[]} content
 * @property {() => void} [shown] Called once the content is in the document.
 * @property {() => Promise<void>} [refresh] Called every few seconds.
 */

/**
 * @param {string} path Such as "method/12".
 * @param {Parameters} [parameters]
 */
export function link(path, parameters = {}) {
	return `#/${path}${queryString(parameters)}`;
}

export class Visit {
	/**
	 * @param {string} hash
	 * @param {(visit: Visit) => void} requestsChanged
	 */
	constructor(hash, requestsChanged) {
		const [path, query = ""] = hash.replace(/^#\/?/, "").split(/\?(.*)/s);
		const [view, id = ""] = path.split("/");
		this.path = path;
		this.view = view;
		/** Safe in a path, whatever the address holds. */
		this.id = id.replace(/[^\w-]/g, "_");
		/** @type {Record<string, string | undefined>} */
		this.parameters = Object.fromEntries(new URLSearchParams(query));
		/** @type {Set<string>} */
		this.requests = new Set();
		this.requestsChanged = requestsChanged;
	}

	/**
	 * Asks the daemon, and remembers the address for the list of curl commands.
	 * @param {string} path
	 * @param {Parameters} [parameters]
	 */
	get(path, parameters = {}) {
		const address = addressOf(path, parameters);
		if (!this.requests.has(address)) {
			this.requests.add(address);
			this.requestsChanged(this);
		}
		return get(path, parameters);
	}

	/**
	 * This view's address with other parameters.
	 * @param {Record<string, string | undefined>} changes
	 */
	with(changes) {
		return link(this.path, { ...this.parameters, ...changes });
	}

	/**
	 * Shows this view again, with other parameters.
	 * @param {Record<string, string | undefined>} changes
	 */
	go(changes) {
		location.hash = this.with(changes);
	}

	/**
	 * Puts what the view has changed by itself into the address.
	 * @param {Record<string, string | undefined>} changes
	 */
	note(changes) {
		history.replaceState(null, "", this.with(changes));
		Object.assign(this.parameters, changes);
	}
}
