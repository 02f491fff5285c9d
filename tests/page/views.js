// Each view, on the programs of tests/e2e/test_page.py.
import assert from "node:assert/strict";
import { assertAccessible, openMethod, openTab, sourceLine, waitForView } from "./browser.js";

const TOTAL = "Shop.Cart.Total(int)";
const ELEMENTS_MAX = 8000;

export async function searchToTooltip(page) {
	await page.goto("");
	await waitForView(page, "Overview");
	await page.keyboard.press("/");
	await page.keyboard.type("cart.tot");
	await page.getByRole("option", { name: "Total(string)" }).waitFor();
	await assertAccessible(page);
	await page.keyboard.press("ArrowDown");
	await page.keyboard.press("ArrowUp");
	await page.keyboard.press("Enter");
	await waitForView(page, TOTAL);

	const marks = await sourceLine(page, "Math.Sqrt").or(sourceLine(page, "Count = new"))
		.locator("a.call").evaluateAll((calls) => calls.map((call) => call.ariaLabel));
	assert.deepEqual(marks, ["Count: inlined", "new Money: inlined", "Cents: inlined", "Sqrt: intrinsic"]);

	const refused = sourceLine(page, "sum += Guard").locator("a.is-refused");
	const tooltip = page.getByRole("tooltip");
	await refused.hover();
	assert.match(await tooltip.innerText(), /has exception handling.*catch block.*14 IL bytes.*CPU/s);
	assert.match(await tooltip.innerText(), /Edit .*Guard.* at <b>Cart\.cs:\d+ move_handler/s);
	await page.keyboard.press("Escape");
	assert.ok(await tooltip.isHidden());
	await refused.focus();
	assert.ok(await tooltip.isVisible());
	await assertAccessible(page);
	assert.match(await page.locator("footer").innerText(), /curl 'http:.*\/v1\/methods\/\d+\/source/);

	await page.keyboard.press("Enter");
	await waitForView(page, "Shop.Cart.Guard(int)");
	await page.getByRole("tabpanel").getByText("has exception handling (cached)").waitFor();
}

export async function deployToRegression(page) {
	await page.goto("");
	await page.getByRole("link", { name: /^Deploy of/ }).first().waitFor({ state: "attached" });
	await assertAccessible(page);
	await page.locator(".card", { hasText: "Latest regressions" })
		.getByRole("link", { name: "Cart.Twice" }).click();
	await waitForView(page, "Changes");
	assert.match(await page.locator(".card", { hasText: "What to do" }).innerText(),
		/catch block.*Edit .*Twice.* move_handler/s);
	const callee = page.locator(".card", { hasText: "Callee: " });
	assert.doesNotMatch(await callee.locator(".before").innerText(), /catch/);
	assert.match((await callee.locator(".after .changed").allInnerTexts()).join(), /catch/);
	const caller = page.locator(".card", { hasText: "Caller: " });
	await caller.locator(".before a.is-inlined", { hasText: "Twice" }).first().waitFor();
	await caller.locator(".after a.is-refused", { hasText: "Twice" }).first().waitFor();
	await assertAccessible(page);

	await openMethod(page, TOTAL);
	await openTab(page, "History");
	await page.reload();
	const history = page.getByRole("tabpanel").getByRole("row", { name: "Twice" }).first();
	assert.match(await history.innerText(), /inlined.*refused/s);
	assert.match(await history.innerText(), /refused since .*Deployed on \d{4}-.*It was inlined in/s);
}

export async function changesFollowTheDeploys(page) {
	await page.goto("#/changes");
	await waitForView(page, "Changes");
	await page.getByRole("group", { name: "Changes" }).getByText("improvement").first().waitFor();
	await page.goto("");
	await page.getByRole("link", { name: /^Rollback to .* 1\.0 / }).waitFor({ state: "attached" });
}

export async function markupStaysText(page) {
	const policy = (await page.goto("")).headers()["content-security-policy"];
	assert.match(policy, /default-src 'none'; script-src 'self';/);
	await page.getByRole("group", { name: "Services" }).getByText("<img src=x>").waitFor();
	await openMethod(page, TOTAL);
	await sourceLine(page, "<img src=x onerror=alert(1)>").waitFor();
	assert.equal(await page.locator("main img").count(), 0);
	await page.getByRole("link", { name: "<b>Cart.cs" }).click();
	await waitForView(page, "<b>Cart.cs");
	await page.goto("#/search?q=<img>");
	await waitForView(page, "<img>");
	assert.equal(await page.locator("main img").count(), 0);
}

export async function findingsSortAndFilter(page) {
	await page.goto("#/findings");
	await waitForView(page, "Findings");
	const ranks = () => page.locator("tbody td:first-child").allInnerTexts();
	const all = await ranks();
	assert.ok(all.length > 1);
	await page.getByRole("button", { name: "#" }).click();
	assert.deepEqual(await ranks(), all.toReversed());
	await page.getByLabel("Filter").fill("guard");
	const filtered = await ranks();
	assert.ok(filtered.length > 0 && filtered.length < all.length);
	await page.reload();
	await waitForView(page, "Findings");
	assert.deepEqual(await ranks(), filtered);
	await assertAccessible(page);
	await page.locator(".edit", { hasText: "move_handler" }).getByRole("link").first().click();
	await waitForView(page, "Shop.Cart.Guard(int)");
}

export async function coloursAreRemembered(page) {
	const look = () => page.locator(".legend .is-refused").evaluate((mark) => {
		const { textDecorationColor, colorScheme } = getComputedStyle(mark);
		return [textDecorationColor, colorScheme];
	});
	await openMethod(page, TOTAL);
	await page.getByRole("button", { name: "Colours" }).click();
	await page.getByRole("button", { name: "Colour-blind" }).click();
	await page.getByLabel("Theme").selectOption("dark");
	await assertAccessible(page);
	await page.reload();
	assert.deepEqual(await look(), ["rgb(213, 94, 0)", "dark"]);
	const signs = await page.locator(".legend .call")
		.evaluateAll((marks) => marks.map((mark) => getComputedStyle(mark, "::after").content));
	assert.deepEqual([signs.length, new Set(signs).size], [7, 7]);
}

export async function everyViewFitsAndIsAccessible(page) {
	const check = async () => {
		const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
		assert.ok(overflow <= 0, `${page.url()} is ${overflow} px too wide`);
		await assertAccessible(page);
	};
	await page.setViewportSize({ width: 390, height: 800 });
	for (const colorScheme of ["light", "dark"]) {
		await page.emulateMedia({ colorScheme });
		for (const [path, title] of [["", "Overview"], ["changes", "Changes"], ["findings", "Findings"],
			["files", "Files"], ["search?q=Total", "Total"]]) {
			await page.goto(`#/${path}`);
			await waitForView(page, title);
			await check();
		}
		await openMethod(page, TOTAL);
		for (const tab of ["Inline tree", /^Called from/, "IL", "Calls", "History"]) {
			await openTab(page, tab);
			await check();
		}
		await page.getByRole("link", { name: "Cart.cs" }).first().click();
		await waitForView(page, "Cart.cs");
		await check();
	}
}

export async function withoutSourceOpensOnIl(page) {
	await openMethod(page, TOTAL);
	await page.getByText(/No source: .*PDB/).waitFor();
	await page.getByRole("group", { name: "IL" }).locator("a.is-refused", { hasText: "Guard" }).waitFor();
}

export async function lateAttachIsBlamed(page) {
	const story = /already running when we attached/;
	await page.goto("");
	await page.getByRole("group", { name: "Processes" }).getByText(story).waitFor();
	await page.goto("#/findings");
	await waitForView(page, "Findings");
	await page.getByText(/Judged \d+ of \d+ call sites.*already running when we attached/).waitFor();
	await assertAccessible(page);
	await openMethod(page, "Gaps.Early(int)");
	await openTab(page, "Inline tree");
	await page.getByRole("tabpanel").getByText(story).waitFor();
}

/** Smoothness is not timed: what keeps it is that rows out of sight have no elements. */
export async function largeTreeAndFile(page) {
	const assertFewElements = async () => {
		assert.ok(await page.locator("main *").count() < ELEMENTS_MAX);
	};
	await openMethod(page, "Large.Root()");
	await page.getByText("5,050 decisions").waitFor();
	await page.getByRole("button", { name: "Expand all" }).click();
	const tree = page.getByRole("group", { name: "Inline tree" });
	await tree.evaluate((node) => node.scrollTo(0, node.scrollHeight * 49 / 50));
	await tree.getByRole("button", { name: "Calls in Large.Part49" }).click();
	assert.equal(await tree.locator(":focus").getAttribute("aria-expanded"), "false");
	await assertFewElements();

	await page.getByRole("link", { name: "Large.cs" }).click();
	await waitForView(page, "Large.cs");
	const source = page.getByRole("group", { name: "Source" });
	await source.evaluate((node) => node.scrollTo(0, node.scrollHeight));
	await source.locator(".row[data-gutter='10200']").waitFor();
	assert.ok(await source.locator("a.is-refused").count() > 0);
	await assertFewElements();
}

/** The test reads these words, and then starts a program, stops the daemon, or starts it again. */
export async function emptyThenLiveThenLost(page) {
	await page.goto("");
	await page.getByText("Start or restart a .NET program").waitFor();
	await assertAccessible(page);
	console.log("empty");
	await page.getByRole("group", { name: /Decisions over time/ }).waitFor();
	console.log("live");
	await page.getByRole("status").getByText("does not answer").waitFor();
	await page.getByRole("link", { name: "Findings", exact: true }).click();
	await waitForView(page, "Nothing to show");
	console.log("lost");
	await waitForView(page, "Findings");
	assert.equal(await page.getByRole("status").innerText(), "");
}

export async function doubtIsMarked(page) {
	await page.goto("");
	await openMethod(page, "Pairs.Alike(IPriced, IPriced)");
	const calls = page.getByRole("group", { name: "Source" }).locator("a.call");
	const signs = await calls.evaluateAll((all) =>
		all.map((call) => [call.ariaLabel, window.getComputedStyle(call, "::after").content.includes("?")]));
	assert.deepEqual(signs.sort(), [["Price: guarded, inferred", true], ["Price: refused, inferred", true]]);
	await calls.first().hover();
	assert.match(await page.getByRole("tooltip").innerText(), /likeliest verdict/);
	await assertAccessible(page);
	await openTab(page, "History");
	await page.getByRole("tabpanel").getByText("inferred").nth(1).waitFor();
	await page.getByRole("navigation").getByRole("link", { name: "Changes" }).click();
	await page.getByRole("link", { name: "Loops.Early(int)" }).first().click();
	await page.getByRole("group", { name: "Call sites" }).getByText("inferred").waitFor();
}

export async function taskShowsItsCalls(page) {
	await openMethod(page, "Ledger.Book.Later(int)");
	await sourceLine(page, "Rate(add(").locator("a.is-refused").first().waitFor();
	await sourceLine(page, "Dim add").getByRole("link", { name: "Rate: inlined" }).waitFor();
}

export async function onlyOwnCharactersAreMarked(page) {
	await page.goto("");
	await openMethod(page, "Program.Lookup(Settings, int[])");
	assert.deepEqual(await sourceLine(page, "retries").locator("a").allInnerTexts(), ['["retries"]']);

	await openMethod(page, "Program.Convert(int)");
	const line = sourceLine(page, "=> level");
	assert.deepEqual(await line.locator("a.chip").allInnerTexts(), ["op_Implicit"]);
	const underlined = await line.locator(":not(.chip)").evaluateAll((all) => all.filter((part) => {
		const style = window.getComputedStyle(part);
		return style.textDecorationLine !== "none" || style.borderBottomStyle !== "none";
	}).map((part) => part.textContent));
	assert.deepEqual(underlined, []);
	await line.locator("a.chip").hover();
	assert.match(await page.getByRole("tooltip").innerText(), /only its statement is known/);
}

emptyThenLiveThenLost.expectedError = /net::ERR_/;
