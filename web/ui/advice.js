// Advice on a refused call, with a link to the place that it asks to edit.
import { div, span } from "./dom.js";
import { lineLink, methodLink, prose } from "./parts.js";

/**
 * @param {import("./replies").Advised} row
 * @param {string | null} build
 */
export function editPlace(row, build) {
	const { edit_method: method, edit_method_id: id, edit_file: file, edit_line: line } = row;
	return method !== null && div("detail edit", "Edit ", methodLink(method, id, build, { line }),
		file !== null && [" at ", lineLink({ file, line }, id, build)], " ", span("tag", row.remedy));
}

/**
 * @param {import("./replies").Advised} row
 * @param {string | null} build
 */
export function adviceOf(row, build) {
	return [row.advice !== null && div("detail", prose(row.advice)), editPlace(row, build)];
}
