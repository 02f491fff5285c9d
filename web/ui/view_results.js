// Every method or file that a name matches. A single match is opened at once.
import { element, span } from "./dom.js";
import { bytes, counted } from "./format.js";
import { card, empty, heading, table } from "./parts.js";
import { findMatches } from "./search.js";

const RESULTS_MAX = 500;

/**
 * @param {import("./visit.js").Visit} visit
 * @returns {Promise<import("./visit.js").View>}
 */
export async function resultsView(visit) {
	const { q = "", service, build } = visit.parameters;
	const matches = await findMatches(q, RESULTS_MAX, { service, build },
		(path, parameters) => visit.get(path, parameters));
	const list = table("Matches", [
		{ title: "Name", cell: ({ label, address }) => element("a", { href: address }, label) },
		{ title: "Assembly", className: "minor", cell: ({ assembly }) => span("faint", assembly) },
		{ title: "IL", className: "number", cell: ({ size }) => bytes(size) },
	], matches);
	const count = counted(matches.length, "result");
	return {
		title: q,
		content: [
			heading(span("name", q)),
			card(matches.length === RESULTS_MAX ? `The first ${count}` : count, null,
				matches.length > 0 ? list : empty("No recorded method or file matches. Try a suffix such as "
					+ "Cart.Total, a line such as Cart.cs:7, or a glob such as Shop.*")),
		],
		shown: () => {
			if (matches.length === 1) {
				location.replace(matches[0].address);
			}
		},
	};
}
