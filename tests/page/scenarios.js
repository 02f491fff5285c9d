// node scenarios.js NAME URL. A scenario may have `options` for its browser, and an `expectedError`.
import assert from "node:assert/strict";
import { withPage } from "./browser.js";
import * as links from "./links.js";
import * as reach from "./reach.js";
import * as refresh from "./refresh.js";
import * as truth from "./truth.js";
import * as views from "./views.js";

const [name, url] = process.argv.slice(2);
const scenario = { ...links, ...reach, ...refresh, ...truth, ...views }[name];
const errors = await withPage({ baseURL: `${url}/`, ...scenario.options }, scenario);
assert.deepEqual(errors.filter((error) => !scenario.expectedError?.test(error)), []);
