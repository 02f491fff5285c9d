// Puts a view on the page. Each entry of the browser's history keeps the reader's place in it.
import { byId, setChildren } from "./dom.js";
import { heading, notice } from "./parts.js";
import { placeIn, returnTo, seek } from "./place.js";
import { hideTooltip } from "./tooltip.js";

/** @typedef {import("./visit.js").View} View */
/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {{place: import("./place.js").Place, top: number, memory: Visit["memory"]}} Bookmark */

const STORAGE_KEY = "inlinewatch.places";
const BOOKMARKS_MAX = 50;

/** @returns {Map<string, Bookmark>} By history entry. */
function recallBookmarks() {
	try {
		return new Map(JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]"));
	} catch {
		// Storage is forbidden, so a place does not outlast a reload.
		return new Map();
	}
}

/** @returns {string} */
function currentEntry() {
	if (!history.state?.entry) {
		history.replaceState({ entry: `${Date.now()}-${Math.random()}` }, "");
	}
	return history.state.entry;
}

/**
 * @param {unknown} error
 * @returns {View}
 */
function failureView(error) {
	const message = error instanceof Error ? error.message : String(error);
	return { title: "Nothing to show", content: [heading("Nothing to show"), notice(message)], error };
}

export class Stage {
	main = byId("view");
	bookmarks = recallBookmarks();
	/** @type {Visit | undefined} The one that is shown, or is being loaded. */
	wanted;
	/** @type {{entry: string, visit: Visit, view: View} | undefined} */
	shown;

	/** @param {string} site It ends each title. */
	constructor(site) {
		this.site = site;
		history.scrollRestoration = "manual";
		addEventListener("pagehide", () => this.storeBookmarks());
		this.main.addEventListener("click", (event) => this.followLinkToHere(event));
	}

	/** @param {MouseEvent} event The browser would do nothing, as the address stays the same. */
	followLinkToHere(event) {
		const anchor = event.target instanceof Element && event.target.closest("a");
		if (anchor && anchor.getAttribute("href") === location.hash && !event.ctrlKey && !event.metaKey) {
			event.preventDefault();
			seek(this.main);
		}
	}

	/** @returns {Bookmark | undefined} */
	bookmark() {
		if (!this.shown || this.shown.view.error) {
			return undefined;
		}
		const bookmark = { place: placeIn(this.main), top: scrollY, memory: this.shown.visit.memory };
		this.bookmarks.delete(this.shown.entry);
		this.bookmarks.set(this.shown.entry, bookmark);
		return bookmark;
	}

	storeBookmarks() {
		this.bookmark();
		try {
			sessionStorage.setItem(STORAGE_KEY, JSON.stringify([...this.bookmarks].slice(-BOOKMARKS_MAX)));
		} catch {
			// Storage is forbidden or full.
		}
	}

	/**
	 * @param {Visit} visit
	 * @param {View} view
	 */
	draw(visit, view) {
		const [first, ...rest] = view.content;
		document.title = `${view.title} · ${this.site}`;
		hideTooltip();
		for (const link of document.querySelectorAll(".bar nav a")) {
			link.ariaCurrent = link.getAttribute("href") === `#/${visit.view}` ? "page" : null;
		}
		setChildren(this.main, first, [...visit.complaints].map((text) => notice(text)), rest);
		this.main.ariaBusy = "false";
	}

	/** @param {Bookmark} bookmark */
	returnTo({ place, top }) {
		scrollTo(0, top);
		returnTo(this.main, place);
	}

	/**
	 * @param {View} view
	 * @param {Bookmark | undefined} before Where the reader was, if only parameters have changed.
	 * @param {boolean} takesFocus
	 */
	arrive(view, before, takesFocus) {
		if (before) {
			this.returnTo(before);
		} else {
			scrollTo(0, 0);
		}
		if (!before && takesFocus) {
			this.main.focus({ preventScroll: true });
		}
		if (!view.startsAtTop) {
			seek(this.main);
		}
	}

	/**
	 * @param {Visit} visit
	 * @param {(visit: Visit) => Promise<View>} load
	 * @returns {Promise<View | undefined>} Nothing if another visit has overtaken this one.
	 */
	async present(visit, load) {
		const entry = currentEntry();
		const earlier = this.shown;
		if (this.wanted) {
			this.wanted.isOvertaken = true;
		}
		this.wanted = visit;
		this.main.ariaBusy = "true";
		this.bookmark();
		visit.memory = this.bookmarks.get(entry)?.memory ?? {};

		const view = await load(visit).catch(failureView);
		if (visit.isOvertaken) {
			return undefined;
		}
		const before = this.bookmark();
		const known = this.bookmarks.get(entry);
		const takesFocus = earlier !== undefined && document.activeElement?.id !== "search";
		this.shown = { entry, visit, view };
		this.draw(visit, view);
		if (known) {
			this.returnTo(known);
		} else {
			this.arrive(view, earlier?.visit.path === visit.path ? before : undefined, takesFocus);
		}
		view.shown?.();
		return view;
	}
}
