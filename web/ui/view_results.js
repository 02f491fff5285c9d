// Every method that a name matches. A single match is opened at once.
import { element, span } from "./dom.js";
import { bytes, counted } from "./format.js";
import { card, empty, heading, methodName, table } from "./parts.js";
import { findMethods } from "./search.js";
import { link } from "./visit.js";

const RESULTS_MAX = 500;

/**
 * @param {import("./visit.js").Visit} visit
 * @returns {Promise<import("./visit.js").View>}
 */
export async function resultsView(visit) {
	const { q = "", build } = visit.parameters;
	const methods = await findMethods(q, RESULTS_MAX,
		(path, parameters) => visit.get(path, { ...parameters, build }));
	const list = table("Matches", [
		{
			title: "Method",
			cell: ({ id, name }) => element("a", { href: link(`method/${id}`, { build }) },
				methodName(name, { namespace: true })),
		},
		{ title: "Assembly", className: "minor", cell: ({ assembly }) => span("faint", assembly) },
		{ title: "IL", className: "number", cell: (method) => bytes(method.il_size) },
	], methods);
	const count = counted(methods.length, "method");
	return {
		title: q,
		content: [
			heading(span("name", q)),
			card(methods.length === RESULTS_MAX ? `The first ${count}` : count, null,
				methods.length > 0 ? list : empty("No recorded method matches. Try a suffix such as "
					+ "Cart.Total, a line such as Cart.cs:7, or a glob such as Shop.*")),
		],
		shown: () => {
			if (methods.length === 1) {
				location.replace(link(`method/${methods[0].id}`, { build }));
			}
		},
	};
}
