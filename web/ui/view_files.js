// The source files of a build, and one whole file with its calls marked.
import { callTable } from "./calls.js";
import { div, element, span } from "./dom.js";
import { buildName, counted, fileName, shortName } from "./format.js";
import {
	VERDICTS, badge, card, coverageNotice, empty, facts, heading, legend, picker, scroller, table,
} from "./parts.js";
import { sourcePane } from "./source.js";
import { noSourceNotice } from "./view_method.js";
import { link } from "./visit.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./visit.js").View} View */
/** @typedef {import("./replies").SourceFile} SourceFile */

const CALLS_LISTED_MAX = 1000;

/** @param {SourceFile} file */
function tally({ calls }) {
	return VERDICTS.flatMap((verdict) => {
		const count = calls.filter((call) => call.verdict === verdict).length;
		return count > 0 ? [badge(verdict, `${count} ${verdict}`)] : [];
	});
}

/** @param {SourceFile} file */
function outline({ methods, build }) {
	const items = methods.map(({ id, name, line }) => element("li", {},
		element("a", { href: link(`method/${id}`, { build }), title: name }, shortName(name)),
		span("faint", line)));
	return scroller("outline", "Methods in the file", element("ul", {}, items));
}

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function fileView(visit) {
	/** @type {SourceFile} */
	const file = await visit.get(`v1/files/${visit.id}`, { build: visit.parameters.build });
	const title = fileName(file.file ?? "");
	const pane = sourcePane(file, "Source");
	const body = file.no_source
		? [noSourceNotice(file), callTable(file.calls.slice(0, CALLS_LISTED_MAX), "callee", file.build)]
		: pane.node;
	return {
		title,
		content: [
			heading(title, tally(file)),
			facts(file.file, !file.no_source && counted(file.lines.length, "line"), file.service,
				file.build && `build ${buildName({ id: file.build, label: null })}`),
			div("split with-outline", card("Source", legend(), body),
				card("Methods", null, outline(file))),
		],
		shown: () => {
			const row = pane.rows.row(Number(visit.parameters.line) - 1);
			row?.classList.add("sought");
			row?.scrollIntoView({ block: "center", inline: "start" });
		},
	};
}

/**
 * @param {import("./replies").ListedFile[]} files
 * @param {string | null} build
 */
export function fileTable(files, build) {
	if (files.length === 0) {
		return empty("No file is known. Source positions need portable PDBs.");
	}
	return table("Source files", [
		{
			title: "File",
			cell: ({ id, file, has_source: hasSource }) => [
				element("a", { href: link(`file/${id}`, { build }) }, fileName(file)),
				!hasSource && span("faint", " (no text)"),
			],
		},
		{ title: "Assembly", cell: ({ assembly }) => assembly },
		{ title: "Path", className: "minor", cell: ({ file }) => span("faint", file) },
	], files.toSorted((a, b) => a.file.localeCompare(b.file)));
}

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function filesView(visit) {
	/** @type {{items: import("./replies").Service[]}} */
	const { items: all } = await visit.get("v1/services", { limit: 1000 });
	const services = all.filter(({ latest_build: build }) => build);
	const service = services.find(({ name }) => name === visit.parameters.service) ?? services.at(0);
	if (!service) {
		return { title: "Files", content: [heading("Files"), empty("Nothing has been recorded yet.")] };
	}
	const build = service.latest_build;
	/** @type {{items: import("./replies").ListedFile[]}} */
	const { items } = await visit.get("v1/files", { build, scope: "own", limit: 10000 });
	/** @type {{items: import("./replies").Coverage[]}} */
	const coverage = await visit.get("v1/coverage", { build });
	return {
		title: "Files",
		content: [
			heading("Files", picker("Service", services.map(({ name }) => [name, name]), service.name,
				(name) => visit.go({ service: name }))),
			card("Own code in the latest build", null, fileTable(items, build),
				coverage.items.map(coverageNotice)),
		],
	};
}
