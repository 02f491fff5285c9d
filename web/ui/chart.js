// Decisions over time as stacked bars, with a line at each deploy.
import { deployLink, deployName, runningLabel } from "./deploys.js";
import { div, element, shape } from "./dom.js";
import { compact, number } from "./format.js";
import { badge } from "./parts.js";
import { withTooltip } from "./tooltip.js";

/** @typedef {import("./replies").Bucket} Bucket */
/** @typedef {import("./replies").Deploy} Deploy */
/** @typedef {{start: number, end: number, step: number}} Period In milliseconds. */

const TOP = 32;
const BOTTOM = 172;
const HEIGHT = 194;
const DAY_MS = 86400000;
const TIME_LABELS = [0.1, 0.3, 0.5, 0.7, 0.9];
/** As a share of the width: a deploy nearer than this to a later one goes without its label. */
const LABEL_ROOM = 0.14;
/** A dot moves aside by this much from a later one, so that each can be clicked. */
const DOT_ROOM = 0.012;

/** @param {number} share */
function across(share) {
	return `${(100 * share).toFixed(3)}%`;
}

/**
 * The least of 2, 4, 10, 20, 40... that is no less than the value, so that its half is round too.
 * @param {number} value
 */
function roundUp(value) {
	const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
	return power * ([2, 4, 10].find((factor) => power * factor >= value) ?? 10);
}

/**
 * @param {number} time
 * @param {Period} period
 */
function timeLabel(time, { start, end }) {
	return new Date(time).toLocaleString(undefined, end - start > 2 * DAY_MS
		? { month: "short", day: "numeric" } : { hour: "2-digit", minute: "2-digit" });
}

/**
 * @param {Bucket} bucket
 * @param {Period} period
 * @param {number} most
 */
function bar(bucket, { start, end, step }, most) {
	const x = across((Date.parse(bucket.time) - start + 0.1 * step) / (end - start));
	const width = across(0.8 * step / (end - start));
	const [inlined, refused] = [bucket.inlined_count, bucket.refused_count]
		.map((count) => (count > 0 ? Math.max(1, (BOTTOM - TOP) * count / most) : 0));
	const y = BOTTOM - inlined;
	const group = shape("g", {},
		shape("rect", { class: "reach", x, width, y: TOP, height: BOTTOM - TOP }),
		shape("rect", { class: "is-inlined", x, width, y, height: inlined }),
		shape("rect", { class: "is-refused", x, width, y: y - refused, height: refused }));
	return withTooltip(group, () => [
		element("p", {}, new Date(bucket.time).toLocaleString()),
		div("tooltip-head", badge("inlined", `${number(bucket.inlined_count)} inlined`),
			badge("refused", `${number(bucket.refused_count)} refused`)),
	]);
}

/**
 * @param {Deploy[]} deploys
 * @param {Period} period
 */
function deployMarkers(deploys, { start, end }) {
	let labelled = Infinity;
	let dot = Infinity;
	return deploys
		.map((deploy) => ({ deploy, at: (Date.parse(deploy.time) - start) / (end - start) }))
		.filter(({ at }) => at >= 0 && at <= 1)
		.sort((a, b) => b.at - a.at)
		.map(({ deploy, at }) => {
			const { service, label, rollback } = deploy;
			dot = Math.max(0, Math.min(at, dot - DOT_ROOM));
			const x = across(dot);
			const name = deployName(deploy);
			const text = `${rollback ? "↩ " : ""}${label?.slice(0, 16) ?? service}`;
			const hasRoom = labelled - at >= LABEL_ROOM;
			labelled = hasRoom ? at : labelled;
			const side = at < LABEL_ROOM ? { dx: -4 } : { dx: 4, "text-anchor": "end" };
			const marker = shape("a", {
				class: rollback ? "deploy rollback" : "deploy", href: deployLink(deploy),
				"aria-label": name,
			},
			shape("line", { x1: x, x2: across(at), y1: 20, y2: BOTTOM }),
			shape("circle", { cx: x, cy: 20, r: 4 }),
			hasRoom && shape("text", { x, y: 10, ...side }, text));
			return withTooltip(marker, () => [element("p", {}, name), runningLabel(deploy)]);
		});
}

/**
 * @param {Bucket[]} buckets
 * @param {Deploy[]} deploys
 * @param {Period} period
 */
export function decisionChart(buckets, deploys, period) {
	const shown = buckets.filter(({ time }) => Date.parse(time) >= period.start);
	const most = roundUp(Math.max(0, ...shown.map((each) => each.inlined_count + each.refused_count)));
	const grid = [0, 0.5, 1].flatMap((share) => {
		const y = BOTTOM - share * (BOTTOM - TOP);
		return [
			shape("line", { class: "grid", x1: 0, x2: "100%", y1: y, y2: y }),
			shape("text", { x: -8, y: y + 4, "text-anchor": "end" }, compact(share * most)),
		];
	});
	const times = TIME_LABELS.map((share) =>
		shape("text", { x: across(share), y: HEIGHT - 4, "text-anchor": "middle" },
			timeLabel(period.start + share * (period.end - period.start), period)));
	return div("chart", shape("svg", {
		width: "100%", height: HEIGHT, role: "group",
		"aria-label": "Decisions over time: inlined below, refused above",
	}, grid, times, shown.map((bucket) => bar(bucket, period, most)), deployMarkers(deploys, period)));
}
