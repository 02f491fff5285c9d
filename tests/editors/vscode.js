// What tests/e2e/test_editors.py does in VS Code: node vscode.js SCENARIO
import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import { eventually, goTo, line, offered, painted, runCommand, withCart } from "./workbench.js";

/** @typedef {import("playwright-core").Page} Page */

const TAXED = "taxPercent));";
const PLANTED_RAN = `${process.env.EDITOR_WORKSPACE}/planted-ran`;

/** @param {string} colour As in CSS. */
function hueOf(colour) {
	const channels = colour.match(/\d+/g).slice(0, 3).map(Number);
	return ["red", "green", "blue"][channels.indexOf(Math.max(...channels))];
}

/** @param {Page} page @param {string} text Of the line. @param {string[]} expected */
function expectPainted(page, text, expected) {
	return eventually(async () => assert.deepEqual(
		(await painted(page, text)).map(([characters, colour]) => `${characters} ${hueOf(colour)}`),
		expected));
}

/** @param {Page} page @param {string | RegExp} text */
function notification(page, text) {
	return page.locator(".notification-list-item", { hasText: text }).first();
}

/**
 * VS Code drops the request if its light bulb asks meanwhile, as that does after the cursor has moved.
 * @param {Page} page @param {string} command @param {string} expected One of the actions.
 */
function showActions(page, command, expected) {
	const action = page.locator(".action-widget .monaco-list-row", { hasText: expected }).first();
	return eventually(async () => {
		await runCommand(page, command);
		await action.waitFor({ timeout: 15000 });
	});
}

/** @param {Page} page */
async function seeVerdicts(page) {
	await goTo(page, "On(price");
	await expectPainted(page, TAXED, ["Add blue", "Add blue", "On red"]);
	await line(page, TAXED).getByText("refused: has exception handling").waitFor();
	await page.locator(".codelens-decoration:visible", { hasText: "9 inlined, 3 refused" }).waitFor();
	// VS Code closes a hover whenever it draws the line again.
	await eventually(async () => {
		await runCommand(page, "Show or Focus Hover");
		await page.locator(".monaco-hover", { hasText: /catch.*bytes of IL.*shop/s })
			.waitFor({ timeout: 15000 });
	});
	await page.keyboard.press("Escape");
}

/** @param {Page} page */
async function copyTheTrial(page) {
	await goTo(page, "Count(total");
	await showActions(page, "Quick Fix...", "Copy the command");
	await page.keyboard.press("ArrowDown");
	await page.keyboard.press("Enter");
	await notification(page, "clipboard").waitFor();
	assert.equal(await page.evaluate(() => navigator.clipboard.readText()),
		"inlinewatch try --inline 'Shop.Audit.Count(Money)' -- dotnet Shop.dll");
}

/** @param {Page} page */
async function chooseTheOldBuild(page) {
	const status = page.locator(".statusbar-item", { hasText: "Inlining in" });
	await status.filter({ hasText: "1.1" }).click();
	await offered(page, "1.0").click();
	await status.filter({ hasText: "1.0" }).waitFor();
	await expectPainted(page, TAXED, ["Add blue", "Add blue", "On blue"]);
	await runCommand(page, "inlinewatch: Choose Service and Build");
	await offered(page, "Whichever").click();
	await expectPainted(page, TAXED, ["Add blue", "Add blue", "On red"]);
}

/** @param {Page} page */
async function hideInlinedCalls(page) {
	await runCommand(page, "inlinewatch: Toggle Refusals Only");
	await expectPainted(page, TAXED, ["On red"]);
}

/** @param {Page} page */
async function edit(page) {
	await goTo(page, "total = total.Add");
	await page.keyboard.type("total = 1; ");
	await expectPainted(page, TAXED, []);
	await runCommand(page, "File: Revert File");
	await goTo(page, "public sealed class Cart");
	await page.keyboard.press("Enter");
	await expectPainted(page, TAXED, ["On red"]);
}

const scenarios = {
	/** The user has made inlined calls blue. @param {Page} page */
	async everyday(page) {
		for (const step of [seeVerdicts, copyTheTrial, chooseTheOldBuild, hideInlinedCalls, edit]) {
			await step(page);
		}
	},

	/** The workspace names a program of its own, which leaves a file behind. @param {Page} page */
	async trust(page) {
		await goTo(page, "On(price");
		await expectPainted(page, TAXED, ["Add green", "Add green", "On red"]);
		await showActions(page, "Source Action...", "Analyze");
		await page.keyboard.press("Enter");
		await notification(page, "trust the workspace first").waitFor();
		assert.ok(!existsSync(PLANTED_RAN));

		await runCommand(page, "Workspaces: Manage Workspace Trust");
		await page.locator(".workspace-trust-editor").getByRole("button", { name: /^Trust/ }).first().click();
		await eventually(async () => assert.ok(existsSync(PLANTED_RAN)));
	},

	/** @param {Page} page */
	async missingProgramThenAnalysis(page) {
		await notification(page, /did not start.*ENOENT.*Install inlinewatch/).waitFor();
		symlinkSync(process.argv[3], `${process.env.EDITOR_WORKSPACE}/inlinewatch`);
		await runCommand(page, "inlinewatch: Restart the Language Server");
		await page.locator(".statusbar-item", { hasText: "No verdicts" }).waitFor();
		await goTo(page, "On(price");
		await runCommand(page, "inlinewatch: Analyze the Method at the Cursor");
		await page.locator(".statusbar-item", { hasText: "predicted" }).waitFor({ timeout: 400000 });
		await expectPainted(page, TAXED, ["Add green", "Add green", "On red"]);
	},
};

await withCart({}, scenarios[process.argv[2]]);
