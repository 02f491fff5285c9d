// Colours for C#, as ranges of each line, so that the marks of calls can be laid over them.

/** @typedef {{start: number, end: number, kind: string}} Token */

const KEYWORDS = new Set(`abstract and as async await base bool break byte case catch char checked
	class const continue decimal default delegate do double else enum event explicit extern false
	finally fixed float for foreach get goto if implicit in init int interface internal is let lock
	long nameof namespace new nint not nuint null object operator or out override params partial
	private protected public readonly record ref required return sbyte scoped sealed set short
	sizeof stackalloc static string struct switch this throw true try typeof uint ulong unchecked
	unsafe ushort using var virtual void volatile when where while with yield`.split(/\s+/));

/** What may run past the end of a line: how it opens, its kind, and a pattern for the rest of it. */
const LONG_FORMS = [
	{ opening: /^\/\*/, kind: "comment", rest: /.*?\*\//y },
	{ opening: /^\$*"""/, kind: "string", rest: /.*?"""+/y },
	{ opening: /^\$?@/, kind: "string", rest: /(?:[^"]|"")*"(?!")/y },
];

const TOKEN = new RegExp([
	/(?<long>\/\*|\$*"""+|(?:\$?@|@\$)")/,
	/(?<comment>\/\/.*|^\s*#.*)/,
	/(?<string>\$?"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.\w*)')/,
	/(?<number>\d\w*(?:\.\d\w*)?)/,
	/(?<word>[\p{L}_@][\p{L}\p{N}_]*)/u,
].map((pattern) => pattern.source).join("|"), "gu");

/** Longer lines are generated data, and stay plain. */
const LINE_LENGTH_MAX = 2000;

/**
 * @param {string} line
 * @param {{open?: typeof LONG_FORMS[number]}} state What an earlier line left open.
 */
function scanLine(line, state) {
	/** @type {Token[]} */
	const tokens = [];
	let start = 0;
	for (let at = 0; at < line.length || (state.open && start < line.length);) {
		if (state.open) {
			const { rest, kind } = state.open;
			rest.lastIndex = at;
			const closed = rest.test(line);
			at = closed ? rest.lastIndex : line.length;
			tokens.push({ start, end: at, kind });
			start = at;
			state.open = closed ? undefined : state.open;
			continue;
		}
		TOKEN.lastIndex = at;
		const match = TOKEN.exec(line);
		if (!match?.groups) {
			break;
		}
		const { long, comment, string, number } = match.groups;
		start = match.index;
		at = TOKEN.lastIndex;
		if (long) {
			state.open = LONG_FORMS.find(({ opening }) => opening.test(long));
		} else if (comment || string || number || KEYWORDS.has(match[0])) {
			const kind = (comment && "comment") || (string && "string") || (number && "literal");
			tokens.push({ start, end: at, kind: kind || "keyword" });
		}
	}
	return tokens;
}

/**
 * Returns a function that gives a line's tokens. Lines are scanned only as far as is asked.
 * @param {string[]} lines
 */
export function highlighter(lines) {
	/** @type {Token[][]} */
	const scanned = [];
	const state = {};
	return (/** @type {number} */ index) => {
		while (scanned.length <= index) {
			const line = lines[scanned.length];
			scanned.push(line.length > LINE_LENGTH_MAX ? [] : scanLine(line, state));
		}
		return scanned[index];
	};
}
