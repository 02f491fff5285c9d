// What tests/e2e/test_review.py does in the browser: node report.js NAME FILE
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { waitForView, withPage } from "./browser.js";

const HOSTILE_NAME = /<img src=x> @all .* <\/script>/;
const HOSTILE_SOURCE = "// </script><img src=x onerror=alert(1)> <!--";

async function assertSound(page) {
	assert.equal(await page.locator("img, main script").count(), 0);
	assert.equal(await page.locator("a[href^='#/method'], a[href^='#/search']").count(), 0);
	await page.evaluate(axe.source);
	const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
	const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
	assert.deepEqual(serious.map(({ nodes }) => nodes[0].failureSummary), []);
}

async function open(page, view) {
	await page.getByRole("navigation").getByRole("link", { name: view }).click();
	await waitForView(page, view);
}

function pane(page, name) {
	return page.getByRole("group", { name, exact: true });
}

async function whole(page) {
	await waitForView(page, "Changes");
	assert.match(await pane(page, "Changes").innerText(), HOSTILE_NAME);
	assert.match(await pane(page, "Changes").innerText(), /call <b>Price, 100%\.cs:4/);
	assert.match(await pane(page, "Callee, Before").locator(".changed").innerText(), /=> \(int\)/);
	assert.match(await pane(page, "Callee, After").locator(".changed").innerText(), /catch/);
	assert.match(await page.locator("main").innerText(), /<\/script><b>1\.1.*refused Pricer\.Total/s);
	await assertSound(page);

	await open(page, "Findings");
	assert.match(await pane(page, "Findings").innerText(), /has exception handling/);
	await assertSound(page);
	await pane(page, "Findings").getByRole("link", { name: "Total" }).click();
	await waitForView(page, "<b>Price, 100%.cs");
	assert.ok((await pane(page, "Source").innerText()).includes(HOSTILE_SOURCE));
	assert.match(await page.locator(".sought").innerText(), /return R+\(n\)/);
	await pane(page, "Source").locator("a.is-refused").hover();
	assert.match(await page.getByRole("tooltip").innerText(), /has exception handling/);
	await assertSound(page);
	await page.goBack();
	await waitForView(page, "Findings");
	assert.match(await page.locator("a:focus").innerText(), /Total/);
}

async function baselineWithoutSource(page) {
	await waitForView(page, "Changes");
	assert.match(await page.locator("main").innerText(), /a baseline keeps only.*written without it/s);
	await open(page, "Files");
	await page.getByRole("link", { name: "Price" }).click();
	await waitForView(page, "Price");
	assert.match(await page.locator("main").innerText(), /written without it.*refused/s);
	await assertSound(page);
}

async function firstBuild(page) {
	await waitForView(page, "Findings");
	assert.deepEqual(await page.locator("nav a").allInnerTexts(), ["Findings (1)", "Files (1)"]);
}

async function upgrade(page) {
	await waitForView(page, "Changes");
	assert.match(await pane(page, "Versions").innerText(), /\.NET\s+8\..*Lib\s+1\.2\.0\s+2\.0\.0-rc\.1/s);
	assert.match(await pane(page, "Changes by assembly").innerText(), /Lib\s+1\s+0\s+0\s+0/);
}

const [name, file] = process.argv.slice(2);
const errors = await withPage({ offline: true }, async (page) => {
	const requests = [];
	page.on("request", (request) => requests.push(request.url()));
	await page.goto(pathToFileURL(file).href);
	await { whole, baselineWithoutSource, firstBuild, upgrade }[name](page);
	assert.deepEqual(requests.filter((url) => !url.startsWith("data:")), [pathToFileURL(file).href]);
});
assert.deepEqual(errors, []);
