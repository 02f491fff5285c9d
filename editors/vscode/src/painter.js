// Paints each call in the colour of its verdict.
const vscode = require("vscode");

const VERDICTS = ["inlined", "refused", "guarded", "mixed"];

/**
 * @typedef {object} Mark
 * @property {import("vscode-languageclient").Range} range
 * @property {string} verdict
 * @property {boolean} exact False if the range is that of the whole statement.
 * @property {boolean} doubtful
 *
 * @typedef {object} Marks The notification inlinewatch/marks; see inlinewatch-lsp(1).
 * @property {string} uri
 * @property {number} version
 * @property {Mark[]} marks
 * @property {string} status
 * @property {{id: string, title: string, current: boolean}[]} choices
 */

/**
 * Whatever was not simply inlined is underlined too, for those who cannot tell the colours apart.
 * @param {string} verdict @param {boolean} doubtful
 */
function createDecoration(verdict, doubtful) {
	const isUnderlined = doubtful || verdict !== "inlined";
	return vscode.window.createTextEditorDecorationType({
		backgroundColor: new vscode.ThemeColor(`inlinewatch.${verdict}Background`),
		borderColor: new vscode.ThemeColor(`inlinewatch.${verdict}Border`),
		borderStyle: doubtful ? "dotted" : "solid",
		borderWidth: isUnderlined ? "0 0 2px 0" : "0",
		rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
	});
}

/** @param {Mark} mark */
function rangeOf({ range: { start, end } }) {
	return new vscode.Range(start.line, start.character, end.line, end.character);
}

class Painter {
	/** @type {Map<string, Marks>} */
	#byUri = new Map();
	#styles = VERDICTS.flatMap((verdict) => [false, true].map(
		(doubtful) => ({ verdict, doubtful, decoration: createDecoration(verdict, doubtful) })));
	#listeners = [
		vscode.window.onDidChangeVisibleTextEditors(() => this.#paintAll()),
		vscode.workspace.onDidCloseTextDocument(({ uri }) => this.#byUri.delete(uri.toString())),
		vscode.workspace.onDidChangeConfiguration(
			(change) => change.affectsConfiguration("inlinewatch.paint") && this.#paintAll()),
	];
	#changed;

	/** @param {() => void} changed */
	constructor(changed) {
		this.#changed = changed;
	}

	/** @param {vscode.TextDocument} document */
	marksOf(document) {
		return this.#byUri.get(document.uri.toString());
	}

	/** @param {Marks} marks */
	update(marks) {
		this.#byUri.set(vscode.Uri.parse(marks.uri).toString(), marks);
		for (const editor of vscode.window.visibleTextEditors) {
			if (this.marksOf(editor.document) === marks) {
				this.#paint(editor);
			}
		}
		this.#changed();
	}

	clear() {
		this.#byUri.clear();
		this.#paintAll();
		this.#changed();
	}

	dispose() {
		vscode.Disposable.from(...this.#listeners, ...this.#styles.map((each) => each.decoration)).dispose();
	}

	#paintAll() {
		vscode.window.visibleTextEditors.forEach((editor) => this.#paint(editor));
	}

	/** @param {vscode.TextEditor} editor */
	#paint(editor) {
		const known = this.marksOf(editor.document);
		// Positions in an older text would fall on other calls. Newer ones are on their way.
		if (known && known.version !== editor.document.version) {
			return;
		}
		const isWanted = vscode.workspace.getConfiguration("inlinewatch").get("paint");
		const exact = isWanted && known ? known.marks.filter((mark) => mark.exact) : [];
		for (const { verdict, doubtful, decoration } of this.#styles) {
			const marks = exact.filter((mark) => mark.verdict === verdict && mark.doubtful === doubtful);
			editor.setDecorations(decoration, marks.map(rangeOf));
		}
	}
}

module.exports = { Painter };
