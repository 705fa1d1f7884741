// The form for a new sweep submits only what its user has seen.
import assert from "node:assert/strict";
import { describe } from "node:test";
import { until } from "./support/daemon.mjs";
import { button, countIs, fact, see, stateIs, useDashboard } from "./support/dashboard.mjs";
import { commitImage } from "./support/site.mjs";

describe("submitting", () => {
  const { daemon, scenario } = useDashboard();
  const newestSweep = async () => (await daemon.get("sweeps")).items[0];
  const warningsOf = (page) => page.getByRole("list", { name: "Warnings" });
  const startSweepOf = async (pr) => {
    const id = await daemon.submit(["gated-h200"], { pr });
    await until("it to run", async () => (await daemon.get(`sweeps/${id}`)).state === "running");
    return id;
  };

  scenario("a push after the dry run is shown before it is submitted", async ({ page, open }) => {
    await open("/new?keys=exact-b300&ref=main");
    await button(page, "Dry run").click();
    await button(page, "Submit 2 points").waitFor();
    commitImage(daemon.folder, "exact-b300", "test/engine:2");
    await button(page, "Submit 2 points").click();
    await see(page.getByRole("alert"), /Nothing was submitted. The revision moved/);
    assert.equal(await newestSweep(), undefined);
    const reviewed = await page.getByRole("region", { name: "Plan" }).locator("code").innerText();
    await button(page, "Submit 2 points").click();
    await see(fact(page, "Revision"), reviewed);
    await see(fact(page, "Revision"), "main");
  });

  scenario(
    "a push at the moment of submission is reported",
    { chromiumOnly: true },
    async ({ page, open }) => {
      await page.route("**/v1/sweeps", (route) => {
        const isSubmission = "idempotency-key" in route.request().headers();
        if (isSubmission) commitImage(daemon.folder, "exact-b300", "test/engine:3");
        return route.continue();
      });
      await open("/new?keys=exact-b300&ref=main");
      await button(page, "Dry run").click();
      await button(page, "Submit 2 points").click();
      await see(page.getByRole("alert"), "The newer commit now runs as sweep");
    },
  );

  scenario(
    "a pull request's running sweep is named at once and in the plan",
    async ({ page, open }) => {
      const id = await startSweepOf(5);
      await open("/new?keys=exact-b300");
      await page.getByLabel("Pull request", { exact: true }).fill("5");
      await see(page.getByRole("alert"), `still running sweep ${id}`);
      await button(page, "Dry run").click();
      await see(warningsOf(page), new RegExp(`sweep ${id} .* supersede`));
      await daemon.cancelAll();
    },
  );

  scenario(
    "a sweep that began after the dry run is not superseded unseen",
    async ({ page, open }) => {
      await open("/new?keys=exact-b300&pr=6");
      await button(page, "Dry run").click();
      await button(page, "Submit 2 points").waitFor();
      const id = await startSweepOf(6);
      await button(page, "Submit 2 points").click();
      await see(warningsOf(page), new RegExp(`sweep ${id} .* supersede`));
      assert.equal((await newestSweep()).id, id);
      await button(page, "Submit 2 points").click();
      await stateIs(page, "succeeded");
    },
  );

  scenario("a concurrency that matches nothing is named", async ({ page, open }) => {
    await open("/new?keys=exact-b300&conc=2,999");
    await button(page, "Dry run").click();
    await see(warningsOf(page), "999");
  });

  scenario(
    "an error goes when its field is corrected",
    { expectedFailures: /400|422/ },
    async ({ page, open }) => {
      await open("/new?keys=exact-b300&hold=soon");
      await button(page, "Dry run").click();
      await see(page.getByRole("alert"), "hold");
      await page.getByLabel("Hold first failed job for").fill("10m");
      await countIs(page.getByRole("alert"), 0);
    },
  );

  scenario("Dry run keeps its place when an edit takes the plan away", async ({ page, open }) => {
    await open("/new?keys=exact-h200");
    const dryRun = button(page, "Dry run");
    await dryRun.click();
    await button(page, "Submit 5 points").waitFor();
    await page.getByLabel("Budget in GPU-hours").focus();
    await dryRun.scrollIntoViewIfNeeded();
    const place = await dryRun.boundingBox();
    await page.keyboard.type("3");
    await page.mouse.move(place.x + place.width / 2, place.y + place.height / 2);
    await page.mouse.down();
    await page.getByRole("region", { name: "Plan" }).waitFor({ state: "detached" });
    assert.equal((await dryRun.boundingBox()).y, place.y);
    await page.mouse.up();
    await see(fact(page, "Budget"), "3 GPU-hours");
  });
});
