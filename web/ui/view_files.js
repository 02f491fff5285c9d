// The source files of a build, and one whole file with its calls marked.
import { callTable } from "./calls.js";
import { buildOption, findBuild, runningBuilds } from "./deploys.js";
import { div, element, span } from "./dom.js";
import { buildName, counted, fileName, shortName } from "./format.js";
import {
	VERDICTS, badge, card, coverageNotice, empty, facts, heading, legend, picker, scroller, table,
} from "./parts.js";
import { addressedSource, noSourceNotice } from "./source.js";
import { link } from "./visit.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./visit.js").View} View */
/** @typedef {import("./replies").Build} Build */
/** @typedef {import("./replies").Coverage} Coverage */
/** @typedef {import("./replies").ListedFile} ListedFile */
/**
 * @template Row
 * @typedef {import("./replies").List<Row>} List
 */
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
	const { build, service } = visit.parameters;
	/** @type {SourceFile} */
	const file = await visit.get(`v1/files/${visit.id}`, { build, service });
	visit.note({ build: file.build ?? undefined });
	const title = fileName(file.file ?? "");
	const body = file.no_source
		? [noSourceNotice(file), callTable(file.calls.slice(0, CALLS_LISTED_MAX), "callee", file.build)]
		: addressedSource(visit, file);
	return {
		title,
		content: [
			heading(title, tally(file)),
			facts(file.file, !file.no_source && counted(file.lines.length, "line"), file.service,
				file.build && `build ${buildName({ id: file.build, label: null })}`),
			div("split with-outline", card("Source", legend(), body),
				card("Methods", null, outline(file))),
		],
	};
}

/**
 * @param {ListedFile[]} files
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
	const services = all.filter(({ latest_build: build }) => build).map(({ name }) => name);
	const { build: named, service: asked = named ? undefined : services.at(0) } = visit.parameters;
	if (!named && !asked) {
		return { title: "Files", content: [heading("Files"), empty("Nothing has been recorded yet.")] };
	}
	const { id: build, service } = await findBuild(visit, named ?? "latest", asked);
	visit.note({ service, build });

	/** @type {[List<ListedFile>, List<Coverage>, List<Build>, string[]]} */
	const [files, coverage, builds, running] = await Promise.all([
		visit.get("v1/files", { build, scope: "own", limit: 10000 }), visit.get("v1/coverage", { build }),
		visit.get("v1/builds", { service, order: "desc", limit: 1000 }), runningBuilds(visit, service),
	]);
	return {
		title: "Files",
		content: [
			heading("Files",
				picker("Service", services.map((name) => [name, name]), service,
					(name) => visit.go({ service: name, build: undefined })),
				picker("Build", builds.items.map((each) => buildOption(each, running)), build,
					(id) => visit.go({ build: id }))),
			card("Own code", null, fileTable(files.items, build), coverage.items.map(coverageNotice)),
		],
	};
}
