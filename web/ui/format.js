// Names, numbers and times in words.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const BUILD_ID_SHOWN = 8;

/** @param {number | null} value */
export function number(value) {
	return value === null ? "" : value.toLocaleString("en");
}

/** @param {number} value */
export function compact(value) {
	return COMPACT.format(value);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
	return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number | null} share From 0 to 1. */
export function percent(share) {
	return share === null ? "" : `${(100 * share).toFixed(1)}%`;
}

/**
 * Where several sites fit the same samples, each shows them all.
 * @param {{cpu_share: number | null, cpu_shared_by: number | null}} site
 */
export function cpuShare({ cpu_share: share, cpu_shared_by: sites }) {
	return `${(sites ?? 1) > 1 ? "≤\u00a0" : ""}${percent(share)}`;
}

/** @param {number | null} size */
export function bytes(size) {
	return size ? `${number(size)}\u00a0B` : "";
}

/** @param {number} offset */
export function ilLabel(offset) {
	return `IL_${offset.toString(16).padStart(4, "0")}`;
}

/** @param {string | null} time RFC 3339. */
export function ago(time) {
	if (time === null) {
		return "";
	}
	const minutes = Math.floor((Date.now() - Date.parse(time)) / 60000);
	if (minutes < 1) {
		return "just now";
	}
	if (minutes < 120) {
		return `${minutes} min ago`;
	}
	const hours = Math.floor(minutes / 60);
	return hours < 48 ? `${hours} h ago` : `${Math.floor(hours / 24)} days ago`;
}

/** @param {string} time RFC 3339. */
export function dateAndTime(time) {
	return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** @param {{id: string, label: string | null}} build */
export function buildName(build) {
	const id = build.id.slice(0, BUILD_ID_SHOWN);
	return build.label ? `${build.label.replace(/\+[0-9a-f]{12,}$/, "")} (${id})` : id;
}

/** @param {string} path */
export function fileName(path) {
	return path.replace(/^.*[/\\]/, "");
}

/** @param {{file: string | null, line: number | null, call_line?: number | null}} place */
export function fileAndLine({ file, line: statementLine, call_line: callLine }) {
	const line = callLine ?? statementLine;
	return file === null ? "" : `${fileName(file)}${line === null ? "" : `:${line}`}`;
}

/**
 * Splits Shop.Cart.Total(int) into "Shop.", "Cart.", "Total" and "(int)".
 * @param {string} name
 */
export function splitName(name) {
	const starts = [0];
	let depth = 0;
	let end = 0;
	for (; end < name.length && (name[end] !== "(" || depth > 0); end++) {
		depth += Number(name[end] === "<") - Number(name[end] === ">");
		if (name[end] === "." && depth === 0 && name[end - 1] !== ".") {
			starts.push(end + 1);
		}
	}
	const member = starts.at(-1) ?? 0;
	const type = starts.at(-2) ?? 0;
	return {
		namespace: name.slice(0, type),
		type: name.slice(type, member),
		member: name.slice(member, end),
		rest: name.slice(end),
	};
}

/**
 * Cart.Total, or Cart.Total.lambda1.
 * @param {string} name
 */
export function shortName(name) {
	const { type, member, rest } = splitName(name);
	return type + member + (rest.match(/(?<=\))\.[^()]+/g) ?? []).join("");
}
