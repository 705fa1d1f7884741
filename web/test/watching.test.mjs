// An open page stays true while things change.
import assert from "node:assert/strict";
import { describe } from "node:test";
import { until } from "./support/daemon.mjs";
import {
  act,
  button,
  countIs,
  fact,
  follow,
  heading,
  link,
  rowsOf,
  see,
  useDashboard,
} from "./support/dashboard.mjs";

/** Runs in the browser. Whether the line shows through both the log's box and the window. */
function isInSight(line) {
  const { left, top, height } = line.getBoundingClientRect();
  return line.contains(document.elementFromPoint(left + 20, top + height / 2));
}

describe("watching", () => {
  const { daemon, scenario } = useDashboard();

  scenario("a waiting point's reason follows its pool at once", async ({ page, open }) => {
    // With the page's polling off, only an event can bring the new reason.
    await page.addInitScript(() => (window.setInterval = () => 0));
    await daemon.post("admin/pools/h200/pause", { reason: "new firmware" });
    const id = await daemon.submit(["exact-h200"], { canary: "none" });
    await open(`/sweeps/${id}`);
    const waiting = page.getByRole("region", { name: "Waiting" });
    await see(waiting, "new firmware");
    await daemon.post("admin/pools/h200/drain", { reason: "new cables" });
    await see(waiting, "new cables");
    await page.locator(".cell").first().click();
    await see(page, /Why it waits:.*new cables/);
    await daemon.post("admin/pools/h200/resume");
    await countIs(page.getByText("new cables"), 0);
  });

  scenario("a failed point opens its log at the deciding line", async ({ page, open }) => {
    const [point] = await daemon.points(await daemon.run(["buried-h200"]));
    await open(`/points/${point.id}`);
    const deciding = page.locator(".log .deciding").first();
    await see(deciding, "CUDA out of memory");
    assert.match(await page.locator(".deciding + div").innerText(), /\b1$/);
    await button(page, "End").click();
    await deciding.waitFor({ state: "detached" });
    await button(page, "Deciding line").click();
    await deciding.waitFor();
    await link(page, "Files").click();
    await button(page, "Show it in the log").click();
    await until("the line to be in sight", () => deciding.evaluate(isInSight));
  });

  scenario("a search counts the lines that a log gains", async ({ page, open }) => {
    const [point] = await daemon.points(await daemon.submit(["gated-h200"]));
    await open(`/points/${point.id}?find=BEFORE+the`);
    await see(page, "1 matching line in the whole log");
    daemon.write("first");
    await see(page, "2 matching lines in the whole log");
    await daemon.cancelAll();
  });

  scenario(
    "a link with an old token leaves every tab signed in",
    { expectedFailures: /401/ },
    async ({ page, open }) => {
      const old = await daemon.post("admin/tokens", { name: "old", role: "viewer" });
      await daemon.call("DELETE", `admin/tokens/${old.id}`);
      await open("/");
      const newTab = await page.context().newPage();
      for (const tab of [newTab, page]) {
        await tab.bringToFront();
        await follow(tab, `${daemon.url}/#/sweeps?token=${old.token}`);
        await see(tab.getByRole("alert"), "still signed in");
        await heading(tab, "Sweeps");
      }
      await page.reload();
      await heading(page, "Sweeps");
    },
  );

  scenario("a sweep's priority shows on its page and in the list", async ({ page, open }) => {
    await daemon.post("admin/pools/b300/pause");
    const id = await daemon.submit(["exact-b300"]);
    await open(`/sweeps/${id}`);
    await act(page, "Set priority", { "higher runs first": "42" });
    await see(fact(page, "Priority"), "42");
    await link(page, "Sweeps").click();
    await see(rowsOf(page, "Sweeps").first(), "priority 42");
    await daemon.post(`admin/sweeps/${id}/priority`, { priority: 0 });
    await see(rowsOf(page, "Sweeps").first(), "priority 0");
    await daemon.cancelAll();
    await daemon.post("admin/pools/b300/resume");
  });

  scenario("filters match in any case", async ({ page, open }) => {
    const id = await daemon.run(["twin-fp8-h200"]);
    await open("/sweeps?sku=H200&key=TWIN");
    await countIs(rowsOf(page, "Sweeps"), 1);
    const sku = page.getByLabel("SKU");
    await until("the pools' spelling", async () => (await sku.inputValue()) === "h200");
    await open(`/sweeps/${id}?find=H200`);
    await countIs(page.locator(".cell"), 1);
    await open("/history?key=twin-fp8-h200&sku=H200");
    await countIs(rowsOf(page, "History"), 1);
  });
});
