// Starts `inlinewatch lsp`, and adds what the protocol lacks: colours, a status bar and a clipboard.
const vscode = require("vscode");
const { Painter } = require("./painter.js");
const { Server, LANGUAGES } = require("./server.js");

/** @type {Server | undefined} */
let server;

/** @param {Painter} painter @param {Server} connection */
async function chooseBuild(painter, connection) {
	const document = vscode.window.activeTextEditor?.document;
	const choices = (document && painter.marksOf(document)?.choices) ?? [];
	if (!document || choices.length === 0) {
		vscode.window.showInformationMessage("inlinewatch: No recorded build has this file.");
		return;
	}
	const items = choices.map(({ id, title, current }) => ({
		id, label: plainLabel(title), description: current ? "shown now" : "",
	}));
	const chosen = await vscode.window.showQuickPick(items, { title: "Show the verdicts of" });
	if (chosen) {
		await connection.execute("choose", { uri: connection.uriOf(document), choice: chosen.id });
	}
}

/** A service may be called anything, and VS Code would draw $(name) as an icon. @param {string} text */
function plainLabel(text) {
	return text.replaceAll("$(", "\\$(");
}

/** @param {Server} connection @param {"method" | "type" | "project"} scope */
async function analyze(connection, scope) {
	const editor = vscode.window.activeTextEditor;
	if (editor) {
		const { line, character } = editor.selection.active;
		await connection.execute("analyze", {
			uri: connection.uriOf(editor.document), position: { line, character }, scope,
		});
	}
}

/** @param {string} text */
async function copy(text) {
	await vscode.env.clipboard.writeText(text);
	vscode.window.showInformationMessage("inlinewatch: The command is on the clipboard.");
}

async function toggleRefusalsOnly() {
	const settings = vscode.workspace.getConfiguration("inlinewatch");
	const inWorkspace = settings.inspect("refusalsOnly")?.workspaceValue !== undefined;
	await settings.update("refusalsOnly", !settings.get("refusalsOnly"), !inWorkspace);
}

/** @param {vscode.StatusBarItem} item @param {Painter} painter */
function showStatus(item, painter) {
	const document = vscode.window.activeTextEditor?.document;
	const status = document && LANGUAGES.includes(document.languageId) && painter.marksOf(document)?.status;
	if (status) {
		item.text = `$(pulse) ${plainLabel(status)}`;
		item.show();
	} else {
		item.hide();
	}
}

function createStatusItem() {
	const item = vscode.window.createStatusBarItem("inlinewatch.status", vscode.StatusBarAlignment.Right);
	item.name = "inlinewatch";
	item.tooltip = "inlinewatch: Choose the service and build";
	item.command = "inlinewatch.chooseBuild";
	return item;
}

/** @param {vscode.ExtensionContext} context */
async function activate(context) {
	const status = createStatusItem();
	const painter = new Painter(() => showStatus(status, painter));
	const connection = new Server(context.secrets, {
		marks: (marks) => painter.update(marks), copy, stopped: () => painter.clear(),
	});
	const commands = {
		chooseBuild: () => chooseBuild(painter, connection),
		analyzeMethod: () => analyze(connection, "method"),
		analyzeType: () => analyze(connection, "type"),
		analyzeProject: () => analyze(connection, "project"),
		cancelAnalysis: () => connection.execute("cancel"),
		toggleRefusalsOnly,
		setToken: () => connection.askForToken(),
		restart: () => connection.restart(),
	};
	server = connection;
	context.subscriptions.push(
		status, painter, connection,
		vscode.window.onDidChangeActiveTextEditor(() => showStatus(status, painter)),
		...Object.entries(commands).map(
			([name, run]) => vscode.commands.registerCommand(`inlinewatch.${name}`, run)));
	await connection.restart();
}

async function deactivate() {
	await server?.stop();
}

module.exports = { activate, deactivate };
