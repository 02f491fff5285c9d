// Requests to the daemon. Paths are relative, so the page also works under a proxy's prefix.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Parameters */

const TIMEOUT_MS = 30000;
const GATEWAY_FAILURES = [502, 504];
const REFUSALS = [401, 403];

/** The daemon did not answer, or did not let us in. */
export class ConnectionError extends Error {}
export class DeniedError extends ConnectionError {}

let usesToken = false;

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
			usesToken ||= response.headers.get("Inlinewatch-Access") === "token";
			return { ok: response.ok, status: response.status, body: await response.text() };
		}
	} catch {
		// A refused connection, a timeout and a reply cut short all mean the same to us.
	}
	throw new ConnectionError("The daemon does not answer.");
}

/**
 * @param {string} path
 * @param {Parameters} [parameters]
 * @param {number} [timeout] In milliseconds.
 * @returns {Promise<any>}
 */
export async function get(path, parameters = {}, timeout = TIMEOUT_MS) {
	const { ok, status, body } = await send(addressOf(path, parameters), timeout);
	if (ok) {
		return JSON.parse(body);
	}
	const message = body.startsWith("{") ? JSON.parse(body).error?.message : `HTTP ${status}`;
	throw REFUSALS.includes(status) ? new DeniedError(message) : new Error(message);
}

/** @param {string} address */
export function curlCommand(address) {
	const header = usesToken ? '-H "Authorization: Bearer $INLINEWATCH_TOKEN" ' : "";
	return `curl ${header}'${address.replaceAll("'", "%27")}'`;
}
