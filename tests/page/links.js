// Every click lands on its line, and every address keeps its meaning. See tests/e2e/test_page_use.py.
import assert from "node:assert/strict";
import { assertAccessible, assertInSight, cardWith, chosenIn, openMethod, openView, waitForView }
	from "./browser.js";

function parametersOf(page) {
	return Object.fromEntries(new URLSearchParams(page.url().split("?")[1]));
}

async function assertCompared(page, from, to) {
	await page.locator("#pick-to option:checked", { hasText: to }).waitFor({ state: "attached" });
	await page.locator("#pick-from option:checked", { hasText: from }).waitFor({ state: "attached" });
	await waitForView(page, "Changes");
}

async function assertSingledOut(page, callee, line) {
	const row = page.locator(".sought").last();
	await assertInSight(row.locator(".singled-out", { hasText: callee }));
	assert.match(await row.innerText(), line);
}

/** The test deploys v3 when it reads "deploy". */
export async function copiedAddressesOutliveADeploy(page) {
	await page.goto("");
	await page.getByRole("navigation").getByRole("link", { name: "Changes" }).click();
	await assertCompared(page, "v1", "v2");
	const changes = page.url();
	const other = await page.context().newPage();
	await openView(other, "findings", "Findings");
	await openMethod(page, "Book.Hot(int)");
	await page.locator(".row", { hasText: "sum += Price7" }).click({ position: { x: 10, y: 10 } });
	const method = page.url();
	await page.goto(changes);
	await assertCompared(page, "v1", "v2");

	console.log("deploy");
	await page.locator(".notice", { hasText: /latest deploy is another: Deploy of .* v3/ }).waitFor();
	await other.getByRole("group", { name: "Findings" }).getByText("OnlyInV3").first().waitFor();
	await other.goto(changes);
	await assertCompared(other, "v1", "v2");
	await other.goto(method);
	await waitForView(other, "Book.Hot(int)");
	assert.match(await chosenIn(other, "Build"), /^v2 /);
	assert.match(await other.locator(".sought").innerText(), /sum \+= Price7/);
}

/** The deploys were v1, v2, v3, v1, v2 and v4, which still runs. */
export async function eachDeployShowsItsOwnPair(page) {
	await openView(page, "", "Overview");
	await page.getByRole("link", { name: /^Rollback to \S+-books v1 / }).waitFor({ state: "attached" });
	assert.match(await page.getByRole("group", { name: "Services" }).innerText(), /v4 \(\w+\), 1 running/);
	await page.getByRole("link", { name: /^Deploy of \S+-books v3 / }).locator("circle").click();
	await assertCompared(page, "v2", "v3");
	assert.deepEqual((await page.locator("#pick-to option").allInnerTexts())
		.filter((text) => text.includes("running")).map((text) => text.split(" ")[0]), ["v4"]);

	const deploys = page.getByRole("group", { name: "Deploys" });
	const names = await deploys.getByRole("link").allInnerTexts();
	assert.deepEqual(names.map((name) => name.replace(/ \S+ \S+ (v\d).*/, " $1")),
		["Deploy v4", "Deploy v2", "Rollback v1", "Deploy v3", "Deploy v2", "Deploy v1"]);
	await deploys.getByRole("link", { name: /^Rollback/ }).click();
	await assertCompared(page, "v3", "v1");
	await assertAccessible(page);
	await deploys.getByRole("link").last().click();
	await page.getByText(/Choose under From which build to compare v1/).waitFor();
}

export async function addressesAreAcceptedOrRefused(page) {
	await openView(page, "changes?from=v2&to=v3", "Changes");
	await assertCompared(page, "v2", "v3");
	const { service, from, to } = parametersOf(page);
	assert.match(`${from} ${to}`, /^[0-9a-f]{16,} [0-9a-f]{16,}$/);
	await openView(page, `changes?from=${to.slice(0, 7)}&to=${from.slice(0, 7)}`, "Changes");
	await assertCompared(page, "v3", "v2");
	await openView(page, `files?service=${service}&build=v3`, "Files");
	assert.equal(parametersOf(page).build, to);
	await openView(page, "findings?build=v3", "Findings");
	await cardWith(page, "In v3").waitFor();

	for (const path of ["changes?to=v9", "changes?from=v9&to=v2", "changes?service=v9", "files?service=v9",
		"findings?service=v9", "findings?build=v9", "search?q=Hot&build=v9", "?range=v9",
		"findings?sort=v9"]) {
		await openView(page, "search?q=Price", "Price");
		await page.goto(`#/${path}`);
		await page.locator("main .notice", { hasText: "v9" }).waitFor();
	}
	await openView(page, "changes?from=v1&to=v2&change=gone", "Changes");
	await page.getByText("The change that the address names is not in this list").waitFor();
	assert.equal(await cardWith(page, "Callee: ").count(), 0);
	await openView(page, "changes?from=v2&to=v2", "Changes");
	await page.getByText("From and To are the same build").waitFor();

	await page.goto("#/search?q=OnlyInV3");
	await waitForView(page, "OnlyInV3");
	const method = page.url().split("?")[0];
	await page.goto(`${method}?build=v4`);
	await page.getByText("This build does not have the method").waitFor();
	await page.goto(`${method}?line=9999&tab=v9`);
	await page.getByText("Line 9999 is not in this source").waitFor();
	await page.getByText("There is no tab “v9”").waitFor();
}
addressesAreAcceptedOrRefused.expectedError = /status of 404/;

/** The test restarts the daemon when it reads "restart". */
export async function placeSurvives(page) {
	const call = page.getByRole("group", { name: "Source" }).locator("[data-gutter='717'] a.call");
	const assertPlace = async () => {
		await waitForView(page, "Shop.cs");
		await assertInSight(call);
		assert.ok(await call.evaluate((node) => node === document.activeElement));
	};
	await page.goto("#/search?q=Shop.cs");
	await waitForView(page, "Shop.cs");
	await page.getByRole("group", { name: "Source" }).evaluate((node) => node.scrollTo(0, 705 * 24));
	await call.click();
	await waitForView(page, "Shop.Step(int)");
	await page.goBack();
	await assertPlace();
	await page.reload();
	await assertPlace();
	if (process.env.RESTARTS) {
		console.log("restart");
		await page.getByRole("status").getByText("does not answer").waitFor();
		console.log("lost");
		await page.getByRole("status").getByText("does not answer").waitFor({ state: "detached" });
		await assertPlace();
	}
}
placeSurvives.expectedError = /net::ERR_/;

export async function openRowsSurviveBack(page) {
	await openMethod(page, "Book.Hot(int)");
	const tree = page.getByRole("group", { name: "Inline tree" });
	await tree.getByRole("button", { name: "Calls in Book.Wrap" }).click();
	await tree.getByRole("link", { name: "Book.Wrap" }).click();
	await waitForView(page, "Book.Wrap(int)");
	await page.goBack();
	await waitForView(page, "Book.Hot(int)");
	assert.equal(await tree.getByRole("button", { name: "Calls in Book.Wrap" }).getAttribute("aria-expanded"),
		"false");
}

export async function aChangeLandsOnItsHotCall(page) {
	await openView(page, "changes?from=v1&to=v2", "Changes");
	assert.equal(await page.evaluate(() => scrollY), 0);
	const changes = page.getByRole("group", { name: "Changes" });
	await changes.getByRole("link", { name: "Book.Price21(int)" }).click();
	await cardWith(page, "Callee: Book.Price21").waitFor();
	await assertSingledOut(page, "Price21", /sum \+= Price21/);
	assert.match(await chosenIn(page, "Site"), /^Book\.Hot, Book\.cs:\d+/);

	await page.getByLabel("Site", { exact: false }).and(page.locator("select")).selectOption({ index: 1 });
	await cardWith(page, "Caller: Book.Cold").waitFor();
	await assertSingledOut(page, "Price21", /once \+= Price21/);
	await changes.getByRole("link", { name: "Book.Price21(int)" }).click();
	await cardWith(page, "Caller: Book.Hot").waitFor();
	await assertAccessible(page);

	const place = changes.getByRole("row", { name: /Price21.*first call/ })
		.getByRole("link", { name: /^Book\.cs:/ }).first();
	const line = (await place.innerText()).split(":")[1];
	await place.click();
	await waitForView(page, /Book\.(Hot|Cold)\(int\)/);
	await assertSingledOut(page, "Price21", /Price21/);
	assert.equal(await page.locator(".sought").getAttribute("data-gutter"), line);
}

export async function aChangeOpensOnItsSampledCall(page) {
	await openView(page, "changes", "Changes");
	await cardWith(page, "Caller: Till.Hot").waitFor();
	assert.match(await chosenIn(page, "Site"), /^Till\.Hot, Till\.cs:\d+, .*% of CPU$/);

	await page.locator("#pick-site").selectOption({ index: 1 });
	await cardWith(page, "Caller: Till.Cold").waitFor();
	await assertSingledOut(page, "Price", /once \+ Price/);
	await page.getByRole("group", { name: "Changes" }).getByRole("link", { name: "Till.Price(int)" }).click();
	await cardWith(page, "Caller: Till.Hot").waitFor();
	await assertSingledOut(page, "Price", /often \+ Price/);
}

export async function aFindingLandsOnItsCall(page) {
	await openView(page, "findings?filter=Guarded&cold=true", "Findings");
	const findings = page.getByRole("group", { name: "Findings" });
	for (const name of ["Shop.Long(int)", "Shop.cs:1101"]) {
		await findings.getByRole("link", { name }).first().click();
		await waitForView(page, "Shop.Long(int)");
		await assertSingledOut(page, "Guarded", /Guarded\(n\)/);
		await page.goBack();
		await waitForView(page, "Findings");
	}
}

export async function twoQuickPicksBothCount(page) {
	await openView(page, "changes?from=v1&to=v2", "Changes");
	await page.evaluate(() => {
		for (const [id, label] of [["pick-from", "v3"], ["pick-to", "v4"]]) {
			const select = document.getElementById(id);
			select.value = [...select.options].find(({ text }) => text.startsWith(label)).value;
			select.dispatchEvent(new Event("change"));
		}
	});
	await assertCompared(page, "v3", "v4");
}
