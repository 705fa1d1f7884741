// A suite's daemon and browser, and the steps that its tests share.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, it } from "node:test";
import { isFirefox, launchBrowser } from "./browser.mjs";
import { Daemon, TIMEOUT_MS, until } from "./daemon.mjs";

export { downloaded } from "./browser.mjs";

/** Serves a bundle from `folder` in place of the embedded one, under the daemon's own headers. */
export function serveBundle(context, folder) {
  return context.route(/\/(app\.js|app\.css)?$/, async (route) => {
    const name = new URL(route.request().url()).pathname.slice(1) || "index.html";
    const response = await route.fetch();
    await route.fulfill({ response, body: readFileSync(join(folder, name)) });
  });
}

/** Collects what no test may cause. `expectedFailures` matches the failed requests that it may. */
async function watchForFaults(context, origin, expectedFailures) {
  const faults = [];
  await context.addInitScript(() => {
    addEventListener("securitypolicyviolation", (event) => {
      console.error(`CSP violation: ${event.violatedDirective}`);
    });
  });
  context.on("weberror", (error) => faults.push(error.error().stack));
  context.on("request", (request) => {
    const isToDaemon = new URL(request.url()).origin === origin;
    if (!isToDaemon) faults.push(`request to ${request.url()}`);
  });
  context.on("response", (response) => {
    // The daemon warns of a query parameter that it ignores.
    const { warning } = response.headers();
    if (warning) faults.push(`${response.url()}: ${warning}`);
  });
  context.on("console", (message) => {
    if (message.type() !== "error") return;
    const text = message.text();
    const isFailedRequest = text.startsWith("Failed to load resource");
    const isExpected = isFailedRequest && expectedFailures?.test(text);
    if (!isExpected) faults.push(`${text} (${message.location().url})`);
  });
  return faults;
}

/** As a click on a link. Over BiDi, `goto` never returns if only the part after `#` changes. */
export async function follow(page, address) {
  if (page.url() === "about:blank") await page.goto(address);
  else await page.evaluate((to) => location.assign(to), address);
}

/** Runs in the browser. */
const isSignedInWith = (token) =>
  !location.hash.includes("token=") && Object.values(localStorage).includes(token);

/** Playwright's `url()` lags behind `history.replaceState` over BiDi. */
export const addressOf = (page) => page.evaluate(() => location.href);

/**
 * Call within `describe`. `scenario(name, [options,] body)` is `it` in a fresh browser profile.
 * With the option `chromiumOnly`, Firefox skips it.
 */
export function useDashboard(prepare = () => undefined, daemonOptions = {}) {
  const daemon = new Daemon(daemonOptions);
  let browser;
  before(async () => {
    await daemon.start();
    browser = await launchBrowser();
    await prepare(daemon);
  });
  after(async () => {
    await browser?.close();
    await daemon.dispose();
  });

  function scenario(name, ...rest) {
    const body = rest.pop();
    const { expectedFailures, chromiumOnly, ...options } = rest[0] ?? {};
    it(name, { skip: isFirefox && chromiumOnly }, async () => {
      const context = await browser.newContext({
        viewport: { width: 1280, height: 900 },
        ...options,
      });
      try {
        context.setDefaultTimeout(TIMEOUT_MS);
        if (process.env.SWEEPD_BUNDLE) await serveBundle(context, process.env.SWEEPD_BUNDLE);
        const faults = await watchForFaults(context, daemon.url, expectedFailures);
        const page = await context.newPage();
        const open = async (route, token = daemon.token) => {
          const separator = route.includes("?") ? "&" : "?";
          await follow(page, `${daemon.url}/#${route}${separator}token=${token}`);
          await until("the sign-in", () => page.evaluate(isSignedInWith, token));
        };
        await body({ page, open });
        assert.deepEqual(faults, []);
      } finally {
        await context.close();
      }
    });
  }
  return { daemon, scenario };
}

export const see = (scope, text) => scope.getByText(text).first().waitFor();
export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const link = (scope, name) => scope.getByRole("link", { name, exact: true });
export const heading = (page, name) =>
  page.getByRole("heading", { name, level: 1, exact: true }).waitFor();
export const stateIs = (page, state) =>
  page.locator(".heading").getByText(state, { exact: true }).waitFor();
export const countIs = (locator, count) =>
  until(`${count} of ${locator}`, async () => (await locator.count()) === count);
export const rowsOf = (page, table) => page.getByRole("table", { name: table }).locator("tbody tr");

/** The value of a `Fact`. */
export const fact = (scope, name) => scope.locator(`dt:text-is("${name}") + dd`);

const PHONE = { width: 360, height: 740 };

export const sidewaysOverflow = (page) =>
  page.locator("html").evaluate((html) => html.scrollWidth - html.clientWidth);

/** Shrinks the window, checks that nothing scrolls sideways, and restores it. */
export async function fitsPhone(page) {
  const desktop = page.viewportSize();
  await page.setViewportSize(PHONE);
  assert.equal(await sidewaysOverflow(page), 0);
  await page.setViewportSize(desktop);
}

/** Presses an action's button, fills in its dialog and confirms. */
export async function act(scope, label, fields = {}) {
  await button(scope, label).click();
  const dialog = scope.getByRole("dialog");
  for (const [name, value] of Object.entries(fields)) await dialog.getByLabel(name).fill(value);
  await button(dialog, label).click();
}

/** Runs in the browser. */
function hasPixels(canvas) {
  const image = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return image.data.some(Boolean);
}

export const isDrawn = (canvas) => until("the chart to be drawn", () => canvas.evaluate(hasPixels));
