// The theme and the verdicts' colours, remembered in this browser.
import { byId, div, element, setChildren } from "./dom.js";
import { VERDICTS, badge, picker } from "./parts.js";

/** @typedef {Record<import("./replies").Verdict, string>} Palette */

const STORAGE_KEY = "inlinewatch.colours";
const THEMES = ["system", "light", "dark"];

/** @type {Palette} */
const STANDARD = {
	inlined: "#22a559", refused: "#e5484d", mixed: "#e0a100",
	guarded: "#2b8fe0", intrinsic: "#9a6bdb", unreported: "#8b93a1",
};

/**
 * From the palette of Okabe and Ito.
 * @type {Palette}
 */
const COLOUR_BLIND = {
	inlined: "#0072b2", refused: "#d55e00", mixed: "#f0e442",
	guarded: "#56b4e9", intrinsic: "#cc79a7", unreported: "#8b93a1",
};

const settings = { theme: "system", palette: { ...STANDARD } };

function apply() {
	const { style } = document.documentElement;
	style.colorScheme = settings.theme === "system" ? "" : settings.theme;
	for (const verdict of VERDICTS) {
		style.setProperty(`--${verdict}`, settings.palette[verdict]);
	}
}

function recall() {
	try {
		const stored = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}");
		settings.theme = THEMES.includes(stored.theme) ? stored.theme : settings.theme;
		for (const verdict of VERDICTS) {
			if (/^#[0-9a-f]{6}$/.test(stored.palette?.[verdict])) {
				settings.palette[verdict] = stored.palette[verdict];
			}
		}
	} catch {
		// Storage is forbidden, or holds something else: the defaults stand.
	}
}

function change() {
	apply();
	try {
		localStorage.setItem(STORAGE_KEY, JSON.stringify(settings));
	} catch {
		// Storage is forbidden or full: the choice lasts as long as the page.
	}
}

/** @param {import("./replies").Verdict} verdict */
function colourField(verdict) {
	const input = element("input", { type: "color", value: settings.palette[verdict] });
	input.addEventListener("input", () => {
		settings.palette[verdict] = input.value;
		change();
	});
	return element("label", {}, input, badge(verdict));
}

function themeField() {
	return picker("Theme", THEMES.map((theme) => [theme, theme]), settings.theme, (theme) => {
		settings.theme = theme;
		change();
	});
}

export function startSettings() {
	const dialog = /** @type {HTMLDialogElement} */ (byId("settings"));
	const colours = div("colours");
	/** @type {(title: string, palette: Palette) => HTMLElement} */
	const preset = (title, palette) => element("button", {
		type: "button",
		click: () => {
			settings.palette = { ...palette };
			setChildren(colours, VERDICTS.map(colourField));
			change();
		},
	}, title);
	const theme = div("");
	const load = () => {
		recall();
		apply();
		setChildren(theme, themeField());
		setChildren(colours, VERDICTS.map(colourField));
	};

	load();
	// Another tab has changed them. This one would else write its old choices back.
	addEventListener("storage", ({ key }) => key === STORAGE_KEY && load());
	setChildren(dialog, element("h2", {}, "Colours"), theme, colours,
		div("tools", preset("Green and red", STANDARD), preset("Colour-blind", COLOUR_BLIND),
			element("button", { type: "button", class: "primary", click: () => dialog.close() },
				"Done")));
	byId("open-settings").addEventListener("click", () => dialog.showModal());
}
