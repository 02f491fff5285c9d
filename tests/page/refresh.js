// Refreshing and loading never get in the reader's way. See tests/e2e/test_page_use.py.
import assert from "node:assert/strict";
import { cardWith, chosenIn, openView, waitForView } from "./browser.js";

const FAILURE = { status: 500, json: { error: { message: "provoked" } } };

/** As under CPU sampling, each reply differs from the last. */
async function keepChanging(page, address, change) {
	let count = 0;
	await page.route(address, async (route) => {
		const json = await (await route.fetch()).json();
		change(json.items[0], ++count);
		await route.fulfill({ json });
	});
}

/** The second request is sent only when the reply to the first has been dealt with. */
async function awaitRefresh(page, address) {
	await page.waitForResponse(address);
	await page.waitForRequest(address);
}

export async function aRefreshSparesClicksAndDropDowns(page) {
	await keepChanging(page, /v1\/findings/, (finding, count) => finding.rules.push(`rule${count}`));
	await openView(page, "findings?cold=true", "Findings");
	await page.locator("#pick-rule").click();
	await awaitRefresh(page, /v1\/findings/);
	assert.equal(await page.locator("#pick-rule:open").count(), 1);
	await page.keyboard.press("Escape");
	await page.locator("#pick-rule option[value=rule1]").waitFor({ state: "detached" });

	await page.getByRole("group", { name: "Findings" }).getByRole("link").first().hover();
	await page.mouse.down();
	await awaitRefresh(page, /v1\/findings/);
	await page.mouse.up();
	await page.waitForURL(/#\/method\//);
	await page.unrouteAll({ behavior: "ignoreErrors" });
}

export async function aDismissedTooltipStaysAway(page) {
	await keepChanging(page, /v1\/timeseries/, (bucket, count) => Object.assign(bucket, { count }));
	await openView(page, "", "Overview");
	await page.locator("a.deploy").first().focus();
	await page.getByRole("tooltip").waitFor();
	await page.keyboard.press("Escape");
	await awaitRefresh(page, /v1\/timeseries/);
	assert.equal(await page.locator("a.deploy:focus").count(), 1);
	assert.ok(await page.getByRole("tooltip").isHidden());
	await page.unrouteAll({ behavior: "ignoreErrors" });
}

export async function anOvertakenViewLeavesTheAddressAlone(page) {
	await openView(page, "files", "Files");
	await page.evaluate(() => {
		window.location.hash = "#/findings";
		window.location.hash = "#/changes?from=v1&to=v2";
	});
	await waitForView(page, "Changes");
	assert.equal(await cardWith(page, "Callee: ").count(), 1);
}

export async function failuresPass(page) {
	await page.route(/\/source\?/, (route) => route.fulfill(FAILURE));
	await openView(page, "changes?from=v1&to=v2", "Changes");
	await cardWith(page, "Callee: ").getByText("provoked").waitFor();
	await page.unrouteAll();
	await page.getByRole("group", { name: "Callee, After" }).waitFor();

	const banner = page.getByRole("status");
	await page.route(/v1\/changes\?/, (route) => route.fulfill(FAILURE), { times: 1 });
	await banner.getByText("could not be refreshed: provoked").waitFor();
	await banner.getByText("provoked").waitFor({ state: "detached" });

	const late = await new Promise((resolve) => page.route(/v1\/changes\?/, resolve));
	await openView(page, "files", "Files");
	await late.fulfill(FAILURE);
	await page.waitForRequest(/v1\/services\?limit=1$/);
	assert.equal(await banner.innerText(), "");
}
failuresPass.expectedError = /status of 500/;

/** The test deploys v2 when it reads "deploy". */
export async function theSecondBuildArrives(page) {
	await openView(page, "changes", "Changes");
	await page.getByText("is the service's only build").waitFor();
	console.log("deploy");
	await cardWith(page, "Callee: ").waitFor();
	assert.match(await chosenIn(page, "From"), /^v1 /);
	assert.match(await chosenIn(page, "Service"), /-a b\/books@1000$/);
	await page.goBack();
	await page.getByText("Choose under From").waitFor();
	await awaitRefresh(page, /v1\/deploys/);
	assert.match(await chosenIn(page, "To"), /^v1 /);
}

/** The test analysed v1, ran v3, and analysed v2. */
export async function predictionsAreComparedWithPredictions(page) {
	await openView(page, "changes", "Changes");
	assert.match(await chosenIn(page, "From"), /^v1 .*predicted/);
	assert.match(await chosenIn(page, "To"), /^v2 .*predicted/);
	await cardWith(page, "Callee: ").waitFor();
}
