// Headless Chromium, or Firefox if PAGE_BROWSER says so, on the page of one daemon.
import assert from "node:assert/strict";
import { accessSync, constants } from "node:fs";
import path from "node:path";
import axe from "axe-core";
import { chromium, firefox } from "playwright-core";

const DEADLINE_MS = 60000;
const OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"];

function isProgram(file) {
	try {
		accessSync(file, constants.X_OK);
		return true;
	} catch {
		return false;
	}
}

function findProgram(variable, names) {
	const files = process.env.PATH.split(":").flatMap((folder) => names.map((n) => path.join(folder, n)));
	const found = process.env[variable] ?? files.find(isProgram);
	if (!found) {
		throw new Error(`no ${names[0]} on PATH; install it, or name one in ${variable}`);
	}
	return found;
}

function launch() {
	if (process.env.PAGE_BROWSER === "firefox") {
		// This channel drives an ordinary Firefox. Playwright 1.65 needs a newer one than Debian's 153.
		const executablePath = findProgram("FIREFOX", ["firefox", "firefox-esr"]);
		return firefox.launch({ channel: "moz-firefox", executablePath });
	}
	const executablePath = findProgram("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);
	return chromium.launch({ executablePath, args: OFFLINE });
}

/** Runs `use` on a new page, and returns the errors of its console. */
export async function withPage(options, use) {
	const browser = await launch();
	const errors = [];
	try {
		const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
		context.setDefaultTimeout(DEADLINE_MS);
		const page = await context.newPage();
		page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
		page.on("pageerror", (error) => errors.push(error.stack));
		await use(page);
	} finally {
		await browser.close();
	}
	return errors;
}

export async function waitForView(page, title) {
	await page.locator("main[aria-busy=false] h1", { hasText: title }).waitFor();
}

export async function openMethod(page, name, title = name) {
	if (!page.url().includes("#")) {
		await page.goto("#/files");
	}
	// Not goto: Firefox would wait in vain for an address that the page replaces at once.
	await page.evaluate((hash) => {
		location.hash = hash;
	}, `#/search?q=${encodeURIComponent(name)}`);
	await page.waitForURL(/#\/method\//);
	await page.getByRole("tablist").waitFor();
	await waitForView(page, title);
}

export async function openTab(page, name) {
	await page.getByRole("tab", { name, exact: typeof name === "string" }).click();
	await page.locator("[role=tabpanel][aria-busy=false]").waitFor();
}

export async function assertAccessible(page) {
	await page.evaluate(axe.source);
	const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
	const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
	assert.deepEqual(serious.map(({ nodes }) => `${nodes[0].html} ${nodes[0].failureSummary}`), []);
}

export function sourceLine(page, text) {
	return page.getByRole("group", { name: "Source" }).locator(".row", { hasText: text });
}

export async function openView(page, address, title) {
	await page.goto(`#/${address}`);
	await waitForView(page, title);
}

export function cardWith(page, text) {
	return page.locator(".card", { has: page.locator("h2", { hasText: text }) });
}

export function chosenIn(page, label) {
	return page.locator(`#pick-${label.toLowerCase()} option:checked`).innerText();
}

/** In the window, and not scrolled out of its own region either. */
export async function assertInSight(locator) {
	await locator.waitFor();
	const isOnTop = await locator.evaluate((node) => {
		const { left, top, height } = node.getBoundingClientRect();
		return node.contains(document.elementFromPoint(left + 3, top + height / 2));
	});
	assert.ok(isOnTop, `${await locator.innerText()} is out of sight`);
}
