// Which two builds to compare, and the deploys of their service.
import { ComparisonPanel } from "./comparison.js";
import { buildOption, deployCard, deployLink, deployName, findBuild, runningBuilds } from "./deploys.js";
import { element } from "./dom.js";
import { buildName } from "./format.js";
import { card, empty, heading, notice, picker, scopePicker } from "./parts.js";
import { Slot } from "./slot.js";

/** @typedef {import("./visit.js").Visit} Visit */
/** @typedef {import("./replies").Build} Build */
/** @typedef {import("./replies").Deploy} Deploy */
/** @typedef {{from?: Build, to: Build}} Choice */

const NEWEST_FIRST = { order: "desc", limit: 10000 };
const NO_BUILD = "none";

/**
 * @param {Visit} visit
 * @param {string | undefined} service
 * @returns {Promise<Deploy[]>}
 */
async function deploysOf(visit, service) {
	return (await visit.get("v1/deploys", { service, ...NEWEST_FIRST })).items;
}

/**
 * By default the latest build of the service that last replaced one.
 * @param {Visit} visit
 */
async function chooseNewBuild(visit) {
	const { service, from, to } = visit.parameters;
	if (to ?? service) {
		return findBuild(visit, to ?? "latest", service);
	}
	if (from && from !== NO_BUILD) {
		return findBuild(visit, "latest", (await findBuild(visit, from, undefined)).service);
	}
	const deploys = await deploysOf(visit, undefined);
	const newest = deploys.find(({ previous_build: previous }) => previous) ?? deploys.at(0);
	return newest && findBuild(visit, "latest", newest.service);
}

/**
 * The one that its last deploy replaced. A build that was never deployed is held against the latest.
 * @param {Deploy[]} deploys
 * @param {Build} to
 */
function predecessorOf(deploys, to) {
	const deploy = deploys.find(({ build }) => build === to.id);
	if (!deploy) {
		return deploys.at(0)?.build;
	}
	// The daemon's "previous" passes over builds of another origin, which cannot be compared.
	return deploy === deploys[0] && deploy.previous_build ? "previous" : deploy.previous_build;
}

/**
 * @param {Visit} visit
 * @param {Build} to
 */
async function chooseOldBuild(visit, to) {
	const from = visit.parameters.from ?? predecessorOf(await deploysOf(visit, to.service), to);
	return from && from !== NO_BUILD ? findBuild(visit, from, to.service) : undefined;
}

/**
 * @param {Visit} visit
 * @param {Choice} choice
 * @param {{services: string[], options: [string, string][]}} offered
 */
function pickers(visit, { from, to }, { services, options }) {
	const anew = { change: undefined, site: undefined };
	return [
		picker("Service", services.map((name) => [name, name]), to.service,
			(service) => visit.go({ ...anew, service, from: undefined, to: undefined })),
		picker("From", from ? options : [[NO_BUILD, "none"], ...options], from?.id,
			(id) => visit.go({ ...anew, from: id })),
		picker("To", options, to.id, (id) => visit.go({ ...anew, to: id })),
		scopePicker(visit),
	];
}

/**
 * The address holds on to its builds, so the view does not follow a deploy by itself.
 * @param {Deploy | undefined} latest
 * @param {Choice} choice
 */
function newerDeployNotice(latest, { to }) {
	return latest && latest.build !== to.id && notice("The latest deploy is another: ",
		element("a", { href: deployLink(latest) }, deployName(latest)));
}

/**
 * @param {Build} build
 * @param {boolean} isOnly Whether its service has no other.
 */
function nothingToCompare(build, isOnly) {
	return card("Nothing to compare", null, empty(isOnly
		? `${buildName(build)} is the service's only build. Changes appear here once another has run.`
		: `Choose under From which build to compare ${buildName(build)} with.`));
}

class ChangesView {
	tools = new Slot();
	news = new Slot();
	deploys = new Slot();
	/** @type {boolean | undefined} Whether the service had only one build when the view was opened. */
	awaitsSecondBuild;

	/**
	 * @param {Visit} visit
	 * @param {Choice} choice
	 */
	constructor(visit, choice) {
		const { from, to } = choice;
		this.visit = visit;
		this.choice = choice;
		this.panel = from && new ComparisonPanel(visit, { from, to });
		this.tools.node.className = "tools";
	}

	async refresh() {
		const { visit, choice } = this;
		const { service } = choice.to;
		/** @type {[{items: {name: string}[]}, {items: Build[]}, Deploy[], string[], void]} */
		const [services, builds, deploys, running] = await Promise.all([
			visit.get("v1/services", { limit: 1000 }), visit.get("v1/builds", { service, ...NEWEST_FIRST }),
			deploysOf(visit, service), runningBuilds(visit, service), this.panel?.refresh(),
		]);
		this.tools.update({
			services: services.items.map(({ name }) => name),
			options: builds.items.map((build) => buildOption(build, running)),
		}, (offered) => pickers(visit, choice, offered));
		const latest = deploys.at(0);
		this.news.update(latest, () => newerDeployNotice(latest, choice));
		this.deploys.update(deploys, () => deployCard(deploys, { from: choice.from?.id, to: choice.to.id }));
		this.awaitsSecondBuild ??= !choice.from && builds.items.length === 1;
		if (this.awaitsSecondBuild && latest && latest.build !== choice.to.id && visit.isCurrent()) {
			location.hash = deployLink(latest);
		}
	}
}

/**
 * @param {Visit} visit
 * @returns {import("./visit.js").View}
 */
function firstBuildAwaited(visit) {
	return {
		title: "Changes",
		content: [heading("Changes"), empty("Nothing has been recorded yet.")],
		refresh: async () => {
			const build = await chooseNewBuild(visit);
			if (build && visit.isCurrent()) {
				location.replace(visit.with({ to: build.id }));
			}
		},
	};
}

/**
 * @param {Visit} visit
 * @returns {Promise<import("./visit.js").View>}
 */
export async function changesView(visit) {
	const startsAtTop = !visit.parameters.change;
	const to = await chooseNewBuild(visit);
	if (!to) {
		return firstBuildAwaited(visit);
	}
	const from = await chooseOldBuild(visit, to);
	visit.note({ service: to.service, from: from?.id ?? NO_BUILD, to: to.id });

	const view = new ChangesView(visit, { from, to });
	await view.refresh();
	return {
		title: "Changes",
		content: [
			heading("Changes", view.tools.node), view.news.node,
			...view.panel?.nodes ?? [nothingToCompare(to, Boolean(view.awaitsSecondBuild))],
			view.deploys.node,
		],
		refresh: () => view.refresh(),
		startsAtTop,
	};
}
