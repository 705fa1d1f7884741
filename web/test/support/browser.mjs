// Starts the system's Chromium, or with SWEEPD_BROWSER=firefox its Firefox. Neither can look up a
// name or use a proxy, so they reach nothing but the tests' daemons on 127.0.0.1.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import playwright from "playwright-core";
import { until } from "./daemon.mjs";

export const isFirefox = process.env.SWEEPD_BROWSER === "firefox";

const downloads = mkdtempSync(join(tmpdir(), "sweepd-downloads-"));
process.on("exit", () => rmSync(downloads, { recursive: true, force: true }));

const launchChromium = () =>
  playwright.chromium.launch({
    executablePath: "/usr/bin/chromium",
    args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });

const CHOSEN_FOLDER = 2;
const DARK = 0;
const NO_PROXY = 0;
const NO_DNS_OVER_HTTPS = 5;

/** Playwright's `firefox` needs a patched build. This one speaks WebDriver BiDi to a stock one. */
const launchFirefox = () =>
  playwright._bidiFirefox.launch({
    executablePath: "/usr/bin/firefox-esr",
    firefoxUserPrefs: {
      "browser.download.folderList": CHOSEN_FOLDER,
      "browser.download.dir": downloads,
      // Playwright cannot set the scheme over BiDi. Chromium's tests are mostly in the light one.
      "layout.css.prefers-color-scheme.content-override": DARK,
      "network.dns.disabled": true,
      "network.proxy.type": NO_PROXY,
      "network.trr.mode": NO_DNS_OVER_HTTPS,
      "network.captive-portal-service.enabled": false,
      "dom.push.connection.enabled": false,
    },
  });

export const launchBrowser = isFirefox ? launchFirefox : launchChromium;

async function downloadedByChromium(page, trigger) {
  const [download] = await Promise.all([page.waitForEvent("download"), trigger.click()]);
  return readFileSync(await download.path(), "utf8");
}

/** Playwright hears of no downloads over BiDi, so this watches Firefox's folder for them. */
async function downloadedByFirefox(page, trigger) {
  const earlier = readdirSync(downloads);
  await trigger.click();
  const text = await until("the download", () => {
    const names = readdirSync(downloads).filter((name) => !earlier.includes(name));
    // Until the download ends, the file is empty and its content is in a `.part` file.
    const isComplete = names.length === 1 && !names[0].endsWith(".part");
    return isComplete && readFileSync(join(downloads, names[0]), "utf8");
  });
  await page.bringToFront();
  return text;
}

/** Clicks `trigger`, and returns the text of the file that this saves. */
export const downloaded = isFirefox ? downloadedByFirefox : downloadedByChromium;
