// Large sweeps and logs. These bound the work that the page does, not the time that it takes.
import assert from "node:assert/strict";
import { describe } from "node:test";
import { button, countIs, see, useDashboard } from "./support/dashboard.mjs";

describe("scale", () => {
  const { daemon, scenario } = useDashboard();
  const countElements = (page) => page.locator("body *").count();

  scenario(
    "a sweep of 2,000 points is drawn compactly and updated point by point",
    async ({ page, open }) => {
      await daemon.post("admin/pools/b300/pause");
      const id = await daemon.submit(["wide*"]);
      const [first] = await daemon.points(id);
      await open("/");
      await see(page, /^Live$/);
      await open(`/sweeps/${id}`);
      await countIs(page.locator(".cell"), 2000);
      assert.ok((await countElements(page)) < 6 * 2000);

      const requests = [];
      page.on("request", (request) => requests.push(new URL(request.url()).pathname));
      await daemon.post(`points/${first.id}/cancel`);
      await page.locator('.cell[aria-label$="cancelled"]').waitFor();
      assert.ok(requests.includes(`/v1/points/${first.id}`), requests.join());
      await page.getByLabel("Filter arms").fill("wide42-");
      await countIs(page.locator(".cell"), 20);
    },
  );

  scenario(
    "the keyboard skips a long list, and a table's page starts at its top",
    async ({ page, open }) => {
      const focused = page.locator(":focus");
      await open("/new");
      await page.getByLabel("Filter recipes").fill("b300");
      await button(page, "Select shown").click();
      await button(page, "Skip the recipes").press("Enter");
      await page.keyboard.press("Tab");
      assert.equal(await focused.getAttribute("placeholder"), "all");
      await button(page, "Dry run").press("Enter");
      await button(page, "Next").press("Enter");
      await see(page, /^101–/);
      assert.equal(await focused.getAttribute("aria-label"), "Planned arms, scrollable");
    },
  );

  scenario("a log of 60 MB is paged and searched in bounded pieces", async ({ page, open }) => {
    const id = await daemon.run(["chatty-h200"]);
    const [point] = await daemon.points(id);
    let received = 0;
    page.on("response", (response) => {
      const isLog = response.url().includes("/log?");
      if (isLog) received += Number(response.headers()["content-length"]);
    });
    await open(`/points/${point.id}`);
    const log = page.getByRole("log");
    await see(log, "the last line");
    await see(page, "of 60 MB");
    await button(page, "Start").click();
    await see(log, "the first line");
    const extent = await page.getByText("Bytes 0 to").innerText();
    const [, end] = /Bytes 0 to ([\d,]+)/.exec(extent);
    await button(page, "Later").click();
    await see(page, `Bytes ${end} to`);
    await button(page, "Earlier").click();
    await see(page, `Bytes 0 to ${end}`);
    assert.ok(received < 2_000_000, `${received} bytes`);

    await page.getByLabel("Search the log").fill("A NEEDLE");
    await see(page, "0 matching lines between 44 MB and 60 MB");
    assert.ok(received < 20_000_000, `${received} bytes`);
    await button(page, "Search further back").click();
    await page.getByRole("button", { name: "a needle" }).click();
    await see(log.locator(".target mark"), "a needle");
    assert.ok((await countElements(page)) < 2_000);
  });
});
