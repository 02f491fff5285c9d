// node screenshots.js URL FILE [FOLDER]: the README's picture, and in FOLDER one of every view.
import { openMethod, openTab, waitForView, withPage } from "./browser.js";

const [url, picture, folder] = process.argv.slice(2);
const baseURL = `${url}/`;
const TOTAL = "Shop.Cart.Total(int)";

async function methodView(page) {
	await openMethod(page, TOTAL);
	await page.locator("a.call.is-refused", { hasText: "On" }).first().hover();
	const { y } = await page.locator("footer").boundingBox();
	await page.screenshot({ path: picture, clip: { x: 0, y: 0, width: 1360, height: y } });
}

async function everyView(page, prefix) {
	const shoot = (name) => page.screenshot({ path: `${folder}/${prefix}-${name}.png`, fullPage: true });
	for (const [path, title] of [["", "Overview"], ["changes", "Changes"], ["findings", "Findings"],
		["search?q=Add", "Add"], ["files", "Files"]]) {
		await page.goto(`#/${path}`);
		await waitForView(page, title);
		await shoot(title.toLowerCase());
	}
	await page.getByRole("link", { name: "Cart.cs" }).click();
	await waitForView(page, "Cart.cs");
	await shoot("file");
	await openMethod(page, TOTAL);
	for (const tab of ["Inline tree", /^Called from/, "IL", "Calls", "History"]) {
		await openTab(page, tab);
		await shoot(String(tab).replace(/\W/g, "").toLowerCase());
	}
	await page.getByRole("combobox", { name: "Find a method" }).fill("Money");
	await page.getByRole("listbox").waitFor();
	await shoot("search");
	await page.getByRole("button", { name: "Colours" }).click();
	await shoot("colours");
}

await withPage({ baseURL, viewport: { width: 1360, height: 800 }, deviceScaleFactor: 1.5 }, methodView);
if (folder) {
	await withPage({ baseURL }, (page) => everyView(page, "wide"));
	await withPage({ baseURL, viewport: { width: 390, height: 800 }, colorScheme: "dark" },
		(page) => everyView(page, "narrow"));
}
