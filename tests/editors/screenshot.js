// node screenshot.js FILE: the picture of VS Code in the README.
import { goTo, line, runCommand, withCart } from "./workbench.js";

await withCart({ viewport: { width: 1280, height: 720 }, deviceScaleFactor: 1.5 }, async (page) => {
	await runCommand(page, "View: Toggle Primary Side Bar Visibility");
	await goTo(page, "Count(total");
	await line(page, "taxPercent));").getByText("refused").waitFor();
	await page.locator(".codelens-decoration:visible", { hasText: "2 refused" }).waitFor();
	await line(page, "Audit.Count").last().getByText("Count", { exact: true }).hover();
	await page.locator(".monaco-hover", { hasText: "bytes of IL" }).waitFor();
	await page.screenshot({ path: process.argv[2], animations: "disabled" });
});
