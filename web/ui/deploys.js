// Builds and their deploys: which one an address means, and which one is running.
import { element } from "./dom.js";
import { buildName, dateAndTime } from "./format.js";
import { badge, card, empty, table } from "./parts.js";
import { link } from "./visit.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./replies").Build} Build */
/** @typedef {import("./replies").Deploy} Deploy */

const DEPLOYS_SHOWN = 50;

/**
 * By its id, the start of that, a label, "latest" or "previous". The daemon says what is unknown.
 * @param {Visit} visit
 * @param {string} build
 * @param {string | undefined} service
 * @returns {Promise<Build>}
 */
export async function findBuild(visit, build, service) {
	return (await visit.get("v1/builds", { service, build })).items[0];
}

/**
 * @param {Visit} visit
 * @param {string | null | undefined} service
 * @returns {Promise<string[]>} The ids of its builds that have a process now.
 */
export async function runningBuilds(visit, service) {
	/** @type {{items: import("./replies").Process[]}} */
	const { items } = await visit.get("v1/processes", { service, running: true, limit: 1000 });
	return [...new Set(items.flatMap(({ build }) => build ?? []))];
}

/**
 * @param {{id: string, label: string | null, origin?: string | null}} build
 * @param {string[]} running
 * @returns {[value: string, text: string]}
 */
export function buildOption(build, running) {
	const remarks = [running.includes(build.id) && "running", build.origin === "predicted" && "predicted"];
	return [build.id, [buildName(build), ...remarks].filter(Boolean).join(", ")];
}

/** @param {Deploy} deploy */
export function deployName({ service, build, label, rollback }) {
	return `${rollback ? "Rollback to" : "Deploy of"} ${service} ${buildName({ id: build, label })}`;
}

/**
 * What it changed. "none" stands for a build that is not stored, or that there never was.
 * @param {Deploy} deploy
 */
export function deployLink({ service, build, previous_build: previous }) {
	return link("changes", { service, from: previous ?? "none", to: build });
}

/** @param {Deploy} deploy A build may have had several, and it runs as its last. */
export function runningLabel({ running, replaced }) {
	return running > 0 && badge("inlined", replaced === null ? "running" : "its build is running");
}

/**
 * @param {Deploy[]} deploys Of one service, the newest first.
 * @param {{from?: string, to: string}} compared
 */
export function deployCard(deploys, { from, to }) {
	/** @param {Deploy} deploy */
	const nameCell = (deploy) => element("a", {
		href: deployLink(deploy),
		"aria-current": deploy.build === to && (deploy.previous_build ?? undefined) === from ? "true" : null,
	}, deployName(deploy));
	/** @param {Deploy} deploy */
	const replacedCell = ({ previous_build: id, previous_label: label }) => id && buildName({ id, label });
	return deploys.length > 0 && card("Deploys", null,
		table("Deploys", [
			{ title: "When", cell: ({ time }) => dateAndTime(time) },
			{ title: "What", cell: (deploy) => [nameCell(deploy), " ", runningLabel(deploy)] },
			{ title: "In place of", className: "minor", cell: replacedCell },
		], deploys.slice(0, DEPLOYS_SHOWN)),
		deploys.length > DEPLOYS_SHOWN && empty(`These are the newest ${DEPLOYS_SHOWN}.`));
}
