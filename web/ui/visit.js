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
 * @property {boolean} [startsAtTop] It marks a line that the address did not ask for.
 * @property {unknown} [error] Why it has nothing to show.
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
		this.hash = hash;
		this.path = path;
		this.view = view;
		/** Safe in a path, whatever the address holds. */
		this.id = id.replace(/[^\w-]/g, "_");
		/** @type {Record<string, string | undefined>} */
		this.parameters = Object.fromEntries(new URLSearchParams(query));
		/** @type {Set<string>} */
		this.requests = new Set();
		this.requestsChanged = requestsChanged;
		/** @type {Set<string>} What the address asks for in vain. */
		this.complaints = new Set();
		/** @type {Record<string, number[] | undefined>} Too much for the address, but kept for Back. */
		this.memory = {};
		/** A later visit has taken its place, perhaps at the same address. */
		this.isOvertaken = false;
		/** How many of its requests have failed. */
		this.failures = 0;
	}

	/** The reader may go on while a view is loading or refreshing. */
	isCurrent() {
		return !this.isOvertaken && location.hash === this.hash;
	}

	/**
	 * A parameter that has one of these values. Of any other, the reader is told.
	 * @param {string} name
	 * @param {string[]} values
	 */
	choice(name, values) {
		const value = this.parameters[name];
		if (value && !values.includes(value)) {
			this.complaints.add(`There is no ${name} “${value}” here, so that is ignored.`);
			this.parameters[name] = undefined;
		}
		return this.parameters[name];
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
		return get(path, parameters).catch((error) => {
			this.failures++;
			throw error;
		});
	}

	/**
	 * This view's address with other parameters.
	 * @param {Record<string, string | undefined>} changes
	 */
	with(changes) {
		return link(this.path, { ...this.parameters, ...changes });
	}

	/**
	 * Shows this view again, with other parameters. A second change, made before that has loaded,
	 * adds to the first.
	 * @param {Record<string, string | undefined>} changes
	 */
	go(changes) {
		Object.assign(this.parameters, changes);
		location.hash = this.with({});
	}

	/**
	 * Puts what the view has chosen by itself into the address, so that a copy of it means the same.
	 * @param {Record<string, string | undefined>} changes
	 */
	note(changes) {
		if (this.isCurrent()) {
			Object.assign(this.parameters, changes);
			history.replaceState(history.state, "", this.with({}));
			this.hash = location.hash;
		}
	}
}
