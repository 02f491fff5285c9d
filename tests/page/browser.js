// Headless Chromium on the page of one daemon.
import { accessSync, constants } from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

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

function findChromium() {
	const names = ["chromium", "chromium-browser", "google-chrome"];
	const files = process.env.PATH.split(":").flatMap((folder) => names.map((n) => path.join(folder, n)));
	const found = process.env.CHROMIUM ?? files.find(isProgram);
	if (!found) {
		throw new Error("no chromium on PATH; install it, or name one in CHROMIUM");
	}
	return found;
}

/** Runs `use` on a new page, and returns the errors of its console. */
export async function withPage(options, use) {
	const browser = await chromium.launch({ executablePath: findChromium(), args: OFFLINE });
	const errors = [];
	try {
		const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
		page.setDefaultTimeout(DEADLINE_MS);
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
	await page.goto(`#/search?q=${encodeURIComponent(name)}`);
	await page.waitForURL(/#\/method\//);
	await page.getByRole("tablist").waitFor();
	await waitForView(page, title);
}

export async function openTab(page, name) {
	await page.getByRole("tab", { name, exact: typeof name === "string" }).click();
	await page.locator("[role=tabpanel][aria-busy=false]").waitFor();
}
