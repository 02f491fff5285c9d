// VS Code in headless Chromium. tests/harness/editors.py names the server in the environment.
import { readFileSync } from "node:fs";
import { withPage } from "../page/browser.js";

const { EDITOR_URL, EDITOR_PASSWORD, EDITOR_WORKSPACE } = process.env;
const DEADLINE_MS = 90000;

/** @typedef {import("playwright-core").Page} Page */

/** @param {object} options Playwright's. @param {(page: Page) => Promise<void>} use */
export async function withCart(options, use) {
	await withPage({ permissions: ["clipboard-read", "clipboard-write"], ...options }, async (page) => {
		page.setDefaultTimeout(DEADLINE_MS);
		await page.route((url) => url.origin !== EDITOR_URL, (route) => route.abort());
		await page.request.post(`${EDITOR_URL}/login`, { form: { password: EDITOR_PASSWORD } });
		await page.goto(`${EDITOR_URL}/?folder=${EDITOR_WORKSPACE}`, { waitUntil: "commit" });
		await page.getByRole("treeitem", { name: "Cart.cs" }).dblclick();
		await line(page, "Money").first().waitFor();
		try {
			await use(page);
		} catch (error) {
			console.error(await page.locator(".monaco-workbench").innerText());
			throw error;
		}
	});
}

/** @param {Page} page @param {string} text */
export function line(page, text) {
	return page.locator(".editor-instance .view-line", { hasText: text });
}

/** @param {Page} page @param {string} text What is typed into the box at the top. */
async function quickOpen(page, text) {
	await page.keyboard.press("F1");
	await page.locator(".quick-input-box input").fill(text);
}

/** @param {Page} page @param {string} title */
export function offered(page, title) {
	return page.locator(".quick-input-list .monaco-list-row", { hasText: title }).first();
}

/** @param {Page} page @param {string} title */
export async function runCommand(page, title) {
	await quickOpen(page, `>${title}`);
	await offered(page, title).click();
}

/** Puts the cursor on the first occurrence. @param {Page} page @param {string} text */
export async function goTo(page, text) {
	const lines = readFileSync(`${EDITOR_WORKSPACE}/Cart.cs`, "utf8").split("\n");
	const index = lines.findIndex((each) => each.includes(text));
	await quickOpen(page, `:${index + 1}:${lines[index].indexOf(text) + 1}`);
	await offered(page, `line ${index + 1}`).click();
}

/**
 * The editor draws a background as a box beneath the text, so this reads the characters above each.
 * @param {Page} page @param {string} text Of the line.
 * @returns {Promise<string[][]>} Pairs of characters and colour, from left to right.
 */
export function painted(page, text) {
	return line(page, text).evaluate((row) => {
		const characters = [];
		const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
		for (let node = walker.nextNode(); node; node = walker.nextNode()) {
			for (let index = 0; index < node.length; index++) {
				const range = new Range();
				range.setStart(node, index);
				range.setEnd(node, index + 1);
				const { x, width } = range.getBoundingClientRect();
				characters.push({ character: node.data[index], middle: x + width / 2 });
			}
		}
		const { top } = row.getBoundingClientRect();
		return [...document.querySelectorAll(".view-overlays [class*=TextEditorDecorationType]")]
			.map((box) => ({ area: box.getBoundingClientRect(), style: getComputedStyle(box) }))
			.filter(({ area }) => Math.abs(area.top - top) < 2)
			.sort((a, b) => a.area.left - b.area.left)
			.map(({ area, style }) => [
				characters.filter(({ middle }) => middle > area.left && middle < area.right)
					.map(({ character }) => character).join(""),
				style.backgroundColor]);
	});
}

/** Repeats a check until it throws no more. @param {() => Promise<void>} check */
export async function eventually(check) {
	for (const deadline = Date.now() + DEADLINE_MS; ;) {
		try {
			return await check();
		} catch (error) {
			if (Date.now() > deadline) {
				throw error;
			}
			await new Promise((resolve) => setTimeout(resolve, 250));
		}
	}
}
