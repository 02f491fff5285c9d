// The life of `inlinewatch lsp`: its command line, its settings, and what trust allows it.
const os = require("node:os");
const path = require("node:path");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const vscode = require("vscode");
const { LanguageClient, State } = require("vscode-languageclient/node");

const LANGUAGES = ["csharp", "vb", "fsharp"];
const SETTINGS_OF_COMMAND_LINE = ["path", "url", "database"];

/**
 * @typedef {object} Listeners
 * @property {(marks: import("./painter.js").Marks) => void} marks
 * @property {(text: string) => void} copy
 * @property {() => void} stopped
 */

/** The setting as it is outside the workspace. @param {string} name */
function usersOwn(name) {
	const values = vscode.workspace.getConfiguration("inlinewatch").inspect(name);
	return values?.globalValue ?? values?.defaultValue;
}

/**
 * One of the restricted settings. VS Code ignores a workspace's "inlinewatch.path" until it is trusted,
 * but not the same setting written as "inlinewatch": { "path": ... }.
 * @param {string} name
 */
function textSetting(name) {
	const value = vscode.workspace.isTrusted
		? vscode.workspace.getConfiguration("inlinewatch").get(name) : usersOwn(name);
	return String(value ?? "").trim();
}

/** `analyze` builds and loads the workspace's code, so not even the user's own setting runs it unasked. */
function serverSettings() {
	const settings = { ...vscode.workspace.getConfiguration().get("inlinewatch", { analyzeOnSave: false }) };
	return {
		...settings, tryCommand: textSetting("tryCommand"),
		analyzeOnSave: settings.analyzeOnSave && vscode.workspace.isTrusted,
	};
}

/** Relative paths start here, so that they lead to no file of a workspace that is not trusted. */
function workingFolder() {
	const folder = vscode.workspace.workspaceFolders?.find(({ uri }) => uri.scheme === "file");
	return folder && vscode.workspace.isTrusted ? folder.uri.fsPath : os.homedir();
}

/** @param {string} file */
function expandHome(file) {
	return file.startsWith("~/") ? path.join(os.homedir(), file.slice(2)) : file;
}

function sourceOptions() {
	if (textSetting("database")) {
		return [`--db=${path.resolve(workingFolder(), expandHome(textSetting("database")))}`];
	}
	return textSetting("url") ? [`--url=${textSetting("url")}`] : [];
}

/** A token is kept for one address, so a workspace that names another does not get it. */
function tokenKey() {
	return `token for ${textSetting("url")}`;
}

/** Nor does that workspace get the token in the user's environment. */
function inheritedToken() {
	return textSetting("url") === String(usersOwn("url")).trim() ? process.env.INLINEWATCH_TOKEN : undefined;
}

/** @param {unknown} error */
async function reportFailedStart(error) {
	const cause = error instanceof Error ? error.message : String(error);
	const answer = await vscode.window.showErrorMessage(
		`inlinewatch: The language server did not start (${cause}). Install inlinewatch, or give its ` +
		"path in the settings.", "Open Settings");
	if (answer) {
		await vscode.commands.executeCommand("workbench.action.openSettings", "inlinewatch.path");
	}
}

/**
 * @param {string} command @param {unknown[]} parameters
 * @param {import("vscode-languageclient").ExecuteCommandSignature} next
 */
function guardAnalysis(command, parameters, next) {
	if (command === "inlinewatch.server.analyze" && !vscode.workspace.isTrusted) {
		vscode.window.showWarningMessage(
			"inlinewatch: Analysing builds and loads this workspace's code, so trust the workspace first.");
		return undefined;
	}
	return next(command, parameters);
}

/** @type {import("vscode-languageclient").StaticFeature} */
const extraMessages = {
	fillClientCapabilities(capabilities) {
		capabilities.experimental = { inlinewatch: { marks: true, copy: true } };
	},
	initialize() {},
	getState: () => ({ kind: "static" }),
	clear() {},
};

class Server {
	/** @type {LanguageClient | undefined} */
	#client;
	/** Starts and stops take turns. */
	#turn = Promise.resolve();
	#log = vscode.window.createOutputChannel("inlinewatch", { log: true });
	#subscriptions = [
		vscode.workspace.onDidChangeConfiguration((change) => this.#followSettings(change)),
		vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()),
	];
	#secrets;
	#listeners;

	/** @param {vscode.SecretStorage} secrets @param {Listeners} listeners */
	constructor(secrets, listeners) {
		this.#secrets = secrets;
		this.#listeners = listeners;
	}

	restart() {
		this.#turn = this.stop().then(() => this.#start()).catch((error) => {
			reportFailedStart(error);
		});
		return this.#turn;
	}

	stop() {
		this.#turn = this.#turn.then(async () => {
			const client = this.#client;
			this.#client = undefined;
			await client?.dispose();
		}).catch((error) => this.#log.error(String(error)));
		return this.#turn;
	}

	dispose() {
		vscode.Disposable.from(...this.#subscriptions, this.#log).dispose();
	}

	/** @param {vscode.TextDocument} document */
	uriOf(document) {
		return this.#client?.code2ProtocolConverter.asUri(document.uri);
	}

	/** @param {string} command One of the server's. @param {...object} parameters */
	async execute(command, ...parameters) {
		if (this.#client?.isRunning()) {
			await vscode.commands.executeCommand(`inlinewatch.server.${command}`, ...parameters);
		} else {
			vscode.window.showErrorMessage("inlinewatch: The language server is not running.");
		}
	}

	async askForToken() {
		const token = await vscode.window.showInputBox({
			title: `The token for ${textSetting("url") || "the default daemon"}`,
			prompt: "Leave it empty to forget the token.", password: true, ignoreFocusOut: true,
		});
		if (token !== undefined) {
			await (token ? this.#secrets.store(tokenKey(), token) : this.#secrets.delete(tokenKey()));
			await this.restart();
		}
	}

	/** @param {vscode.ConfigurationChangeEvent} change */
	async #followSettings(change) {
		if (SETTINGS_OF_COMMAND_LINE.some((name) => change.affectsConfiguration(`inlinewatch.${name}`))) {
			await this.restart();
		} else if (change.affectsConfiguration("inlinewatch")) {
			await this.#turn;
			await this.#client?.sendNotification(
				"workspace/didChangeConfiguration", { settings: { inlinewatch: serverSettings() } });
		}
	}

	async #spawn() {
		const token = await this.#secrets.get(tokenKey()) ?? inheritedToken();
		const child = spawn(expandHome(textSetting("path")) || "inlinewatch", ["lsp", ...sourceOptions()], {
			cwd: workingFolder(), env: { ...process.env, INLINEWATCH_TOKEN: token },
		});
		await once(child, "spawn");
		return child;
	}

	async #start() {
		// The first process starts here, so that a missing program gets one message, which helps.
		const waiting = [await this.#spawn()];
		const client = new LanguageClient("inlinewatch", async () => waiting.pop() ?? this.#spawn(), {
			documentSelector: LANGUAGES.map((language) => ({ scheme: "file", language })),
			initializationOptions: serverSettings,
			middleware: { executeCommand: guardAnalysis },
			outputChannel: this.#log,
		});
		client.registerFeature(extraMessages);
		client.onNotification("inlinewatch/marks", this.#listeners.marks);
		client.onNotification("inlinewatch/copy", ({ text }) => this.#listeners.copy(text));
		client.onDidChangeState(({ newState }) => newState === State.Stopped && this.#listeners.stopped());
		this.#client = client;
		await client.start();
	}
}

module.exports = { LANGUAGES, Server };
