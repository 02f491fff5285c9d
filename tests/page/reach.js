// The page can be used by keyboard, by touch and on a phone. See tests/e2e/test_page_use.py.
import assert from "node:assert/strict";
import { assertAccessible, assertInSight, openMethod, openView, sourceLine, waitForView } from "./browser.js";

const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true };

export async function tabReachesEveryCall(page) {
	const lineInFocus = () =>
		page.evaluate(() => Number(document.activeElement.closest(".row")?.dataset.gutter));
	const walk = async (key) => {
		const lines = [];
		for (let line = await lineInFocus(); line; line = await lineInFocus()) {
			lines.push(line);
			await page.keyboard.press(key);
		}
		return lines;
	};
	const calls = [17, 317, 696, 717, 1101, 1199];
	await page.goto("#/search?q=Shop.cs");
	await waitForView(page, "Shop.cs");
	await page.getByRole("group", { name: "Source" }).focus();
	await page.keyboard.press("Tab");
	assert.deepEqual(await walk("Tab"), calls);
	await page.reload();
	await waitForView(page, "Shop.cs");
	await page.getByRole("group", { name: "Methods in the file" }).focus();
	await page.keyboard.press("Shift+Tab");
	assert.deepEqual(await walk("Shift+Tab"), calls.toReversed());
}

export async function aTapExplainsAndASecondFollows(page) {
	await openMethod(page, "Book.Hot(int)");
	const call = sourceLine(page, "sum += Price3(").locator("a.call");
	await call.tap();
	assert.match(await page.getByRole("tooltip").innerText(), /catch block.*Tap it again/s);
	await waitForView(page, "Book.Hot(int)");
	await call.tap();
	await waitForView(page, "Book.Price3(int)");
}
aTapExplainsAndASecondFollows.options = PHONE;

export async function findingsOnAPhoneHaveServiceAndLine(page) {
	await openView(page, "findings?filter=Guarded&cold=true", "Findings");
	assert.match(await page.locator("tbody tr").first().innerText(), /-(books|maps), Shop\.cs:1101/);
	await assertAccessible(page);
}
findingsOnAPhoneHaveServiceAndLine.options = PHONE;

export async function twoTabsShareTheirColours(page) {
	const other = await page.context().newPage();
	const look = (tab) => tab.evaluate(() => {
		const { style } = document.documentElement;
		return [style.colorScheme, style.getPropertyValue("--refused")];
	});
	for (const tab of [page, other]) {
		await openView(tab, "files", "Files");
		await tab.getByRole("button", { name: "Colours" }).click();
	}
	await page.getByRole("button", { name: "Colour-blind" }).click();
	await other.waitForFunction(() => document.documentElement.style.cssText.includes("--refused: #d55e00"));
	await other.getByLabel("Theme").selectOption("dark");
	await page.reload();
	assert.deepEqual(await look(page), ["dark", "#d55e00"]);
}

export async function treeRowsHaveLineAndReason(page) {
	await openMethod(page, "Book.Hot(int)");
	const tree = page.getByRole("group", { name: "Inline tree" });
	const row = tree.locator(".row", { hasText: "WithAVeryLong" });
	await row.scrollIntoViewIfNeeded();
	await assertInSight(row.locator(".remark"));
	assert.ok(await row.locator(".remark").evaluate((node) => node.scrollWidth <= node.clientWidth));
	await row.locator(".at a").click();
	await assertInSight(sourceLine(page, "WithAVeryLong").locator(".singled-out"));
}

export async function searchTakesWhatPeopleType(page) {
	await page.goto("");
	for (const [typed, found] of [["Box<T>.Fet", "Box<T>.Fetch()"], ["Box<int>.Fet", "Box<T>.Fetch()"],
		["GRÖ", "Größe(int)"], ["GRÖßE", "Größe(int)"], ["shop.cs", "Shop.cs"],
		["Shop.cs:717", "Shop.Long(int)"]]) {
		await page.getByRole("combobox", { name: "Find a method" }).fill(typed);
		await page.getByRole("option", { name: found }).first().waitFor();
		await page.keyboard.press("Escape");
	}
	await page.goto("#/search?q=Shop.cs:717");
	await waitForView(page, "Shop.Long(int)");
	await assertInSight(page.locator(".sought[data-gutter='717']"));
}
