// What the page shows is true and current. See tests/e2e/test_page_use.py.
import assert from "node:assert/strict";
import { assertAccessible, cardWith, openMethod, openTab, openView, sourceLine } from "./browser.js";

export async function asyncCodeIsShownAndNotItsStub(page) {
	const panel = page.getByRole("tabpanel");
	for (const name of ["Book.Load(int)", "Book.Pages(int)"]) {
		await openMethod(page, name);
		await panel.getByRole("link", { name: "Book.Wrap: inlined" }).waitFor();
		assert.match(await panel.locator(".icicle .root").innerText(), /MoveNext/);
		await openTab(page, "Calls");
		await panel.getByRole("link", { name: "Book.Wrap(int)" }).waitFor();
		await openTab(page, /^Called from/);
		await panel.getByRole("link", { name: "Program.Work()" }).first().waitFor();
	}
	await openTab(page, "Calls");
	await page.getByRole("link", { name: "Show the stub" }).click();
	await page.getByRole("link", { name: "Show its code" }).waitFor();
	assert.doesNotMatch(await panel.innerText(), /Wrap/);
}

export async function regressionsAreCountedForEachService(page) {
	await openView(page, "", "Overview");
	const text = await cardWith(page, "Latest regressions").innerText();
	assert.match(text, /These are 3 of 23 regressions in \S+-books/);
	assert.match(text, /These are 3 of 23 regressions in \S+-maps/);
	assert.match(await cardWith(page, "Top findings").innerText(),
		/-(books|maps), \w+\.cs:\d+.*no CPU samples, so the order is an estimate/s);
}

export async function theFilterFindsWhatRowsShow(page) {
	await openView(page, "findings?cold=true", "Findings");
	const rows = page.locator("tbody tr");
	const all = await rows.count();
	const code = (await rows.filter({ hasText: "Guarded" }).first().innerText()).match(/IW\d+/)[0];
	for (const word of ["-maps", "Shop.cs:1101", code, "move_handler"]) {
		await page.getByLabel("Filter").fill("");
		const showing = await rows.filter({ hasText: word }).count();
		await page.getByLabel("Filter").fill(word.toUpperCase());
		assert.ok(showing > 0 && showing <= all, word);
		assert.equal(await rows.count(), showing, word);
	}
}

export async function historyHasTheRealReason(page) {
	await openMethod(page, "Book.Hot(int)");
	await openTab(page, "History");
	const row = await page.getByRole("tabpanel").getByRole("row", { name: "Price3(int)" }).innerText();
	assert.match(row, /has exception handling/);
	assert.doesNotMatch(row, /cached/);
	await sourceLine(page, "sum += Price3(").locator("a.call").hover();
	assert.match(await page.getByRole("tooltip").innerText(), /refused since v\d/);
}

export async function aConstructorMarksItsNeighbours(page) {
	await openMethod(page, "Shelf..ctor()");
	await sourceLine(page, "Between").getByRole("link", { name: "Wrap: inlined" }).waitFor();
}

/** The test gives the service work when it reads "work". */
export async function theChartGoesOnWhileItsPickerHasFocus(page) {
	await openView(page, "", "Overview");
	const bars = () => page.locator(".chart svg").evaluate((node) => node.outerHTML);
	await page.getByLabel("Last").focus();
	const before = await bars();
	console.log("work");
	await page.waitForFunction((old) => document.querySelector(".chart svg").outerHTML !== old, before);
	assert.equal(await page.evaluate(() => document.activeElement.id), "pick-last");
}

export async function aWarmServiceIsNotCalledClean(page) {
	const views = [["", "Overview", "Top findings"], ["findings", "Findings", "latest"]];
	for (const [path, title, card] of views) {
		await openView(page, path, title);
		await cardWith(page, card).locator(".notice", { hasText: "already running" }).waitFor();
		assert.match(await page.locator(".notice code").first().innerText(), /^inlinewatch .* --predict$/);
		await assertAccessible(page);
	}
}

export async function predictionsSaySo(page) {
	await openMethod(page, "Book.Hot(int)");
	await page.locator(".notice", { hasText: "Predicted" }).waitFor();
	await openView(page, "findings?cold=true", "Findings");
	await page.getByRole("group", { name: "Findings" }).getByText("predicted").first().waitFor();
}

export async function precompiledCodeClaimsNoMoreThanItsImage(page) {
	await openMethod(page, "Till.Total");
	const text = await cardWith(page, "Precompiled code").innerText();
	assert.match(text, /inlined\s+Till\.Gross.*unknown, not refused/s);
	assert.doesNotMatch(text, /Audit/);
	await assertAccessible(page);
}

/** The test changes the token when it reads "change". */
export async function aChangedTokenIsNoticed(page) {
	await openView(page, "", "Overview");
	assert.match(await page.locator("footer").innerText(),
		/curl -H "Authorization: Bearer \$INLINEWATCH_TOKEN" 'http:/);
	console.log("change");
	await page.getByRole("status").getByRole("button", { name: "Sign in again" }).click();
	await page.getByText("give the daemon's token as the password").waitFor();
	assert.doesNotMatch(await page.locator("body").innerText(), /[{}]/);
}
aChangedTokenIsNoticed.options = { httpCredentials: { username: "any", password: "first-token-0123456789" } };
aChangedTokenIsNoticed.expectedError = /status of 401/;
