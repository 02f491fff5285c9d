// Requests to the daemon. Paths are relative, so the page also works under a proxy's prefix.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Parameters */

const TIMEOUT_MS = 30000;
const GATEWAY_FAILURES = [502, 504];

/** The daemon did not answer at all. */
export class LostError extends Error {}

/** @param {Parameters} parameters Empty ones are left out. */
export function queryString(parameters) {
	const pairs = Object.entries(parameters)
		.filter(([, value]) => value !== null && value !== undefined && value !== "")
		.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
	return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

/**
 * @param {string} path
 * @param {Parameters} parameters
 */
export function addressOf(path, parameters) {
	// Without the user name and password that the page's own address may hold.
	return new URL(path + queryString(parameters), location.origin + location.pathname).href;
}

/**
 * @param {string} address
 * @param {number} timeout In milliseconds.
 */
async function send(address, timeout) {
	try {
		const response = await fetch(address, { signal: AbortSignal.timeout(timeout) });
		if (!GATEWAY_FAILURES.includes(response.status)) {
			return { ok: response.ok, status: response.status, body: await response.text() };
		}
	} catch {
		// A refused connection, a timeout and a reply cut short all mean the same to us.
	}
	throw new LostError("The daemon does not answer.");
}

/**
 * @param {string} path
 * @param {Parameters} [parameters]
 * @returns {Promise<any>}
 */
export async function get(path, parameters = {}) {
	const { ok, status, body } = await send(addressOf(path, parameters), TIMEOUT_MS);
	if (ok) {
		return JSON.parse(body);
	}
	throw new Error(body.startsWith("{") ? JSON.parse(body).error?.message : `HTTP ${status}`);
}

/** @param {number} timeout In milliseconds. */
export async function isAlive(timeout) {
	return send(addressOf("healthz", {}), timeout).then(() => true, () => false);
}
