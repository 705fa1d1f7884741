// Charts, scores and baselines show what they claim to.
import assert from "node:assert/strict";
import { describe } from "node:test";
import { until } from "./support/daemon.mjs";
import {
  addressOf,
  countIs,
  heading,
  isDrawn,
  link,
  rowsOf,
  see,
  useDashboard,
} from "./support/dashboard.mjs";

/** Runs in the browser. The middle of all that is drawn in the colour of one curve. */
function centreOfCurve(canvas, curve) {
  const hex = getComputedStyle(canvas).getPropertyValue(`--series-${curve}`).trim();
  const colour = Number.parseInt(`${hex.slice(1)}ff`, 16);
  const { width, height } = canvas;
  const pixels = new DataView(
    canvas.getContext("2d").getImageData(0, 0, width, height).data.buffer,
  );
  const matches = [];
  for (let index = 0; index < width * height; index++) {
    if (pixels.getUint32(4 * index) === colour) matches.push(index);
  }
  const mean = (valueOf) =>
    matches.reduce((sum, index) => sum + valueOf(index), 0) / matches.length;
  return { x: mean((index) => index % width), y: mean((index) => Math.floor(index / width)) };
}

describe("results", () => {
  const sweeps = {};
  const { daemon, scenario } = useDashboard(async () => {
    sweeps.published = await daemon.run(["exact-b300"], { ref: "main", pr: 7 });
    await daemon.post(`sweeps/${sweeps.published}/publish`);
    daemon.write("speed", "50");
    sweeps.unpublished = await daemon.run(["exact-b300"]);
    sweeps.twins = await daemon.run(["twin-*"]);
    sweeps.evals = await daemon.run(["scored-*", "wrong-*"], { evals: "only" });
    sweeps.empty = await daemon.run(["buried-*"]);
    sweeps.latest = await daemon.run(["exact-b300"]);
  });
  const curvesOf = (page) => page.getByRole("group", { name: "Curves" }).getByRole("checkbox");

  scenario("a model's FP8 and FP4 share a chart", async ({ page, open }) => {
    await open(`/sweeps/${sweeps.twins}/results`);
    await page.getByRole("checkbox", { name: /h200 · fp8/ }).waitFor();
    await page.getByRole("checkbox", { name: /h200 · fp4/ }).waitFor();
    await countIs(page.getByLabel("Workload").locator("option"), 1);
  });

  scenario("each of two overlapping markers opens its own point", async ({ page, open }) => {
    const results = await daemon.get(`sweeps/${sweeps.twins}/results?annotate=true`);
    for (const [curve, { sweepd }] of results.entries()) {
      await open(`/sweeps/${sweeps.twins}/results`);
      await countIs(curvesOf(page), 2);
      const canvas = page.locator("canvas");
      await isDrawn(canvas);
      await canvas.click({ position: await canvas.evaluate(centreOfCurve, curve) });
      await heading(page, `Point ${sweepd.point_id}`);
    }
  });

  scenario("hidden curves stay hidden in a new tab", async ({ page, open }) => {
    for (const route of [`/sweeps/${sweeps.twins}/results`, "/history?key=exact-b300"]) {
      await open(route);
      const legend = route.includes("history") ? "Series" : "Curves";
      const boxesIn = (tab) => tab.getByRole("group", { name: legend }).getByRole("checkbox");
      await boxesIn(page).last().uncheck();
      const newTab = await page.context().newPage();
      await newTab.goto(await addressOf(page));
      assert.equal(await boxesIn(newTab).first().isChecked(), true);
      assert.equal(await boxesIn(newTab).last().isChecked(), false);
      await newTab.close();
    }
  });

  scenario("an eval below its threshold shows its score as failed", async ({ page, open }) => {
    await open(`/sweeps/${sweeps.evals}/results`);
    await see(page, "1 eval failed.");
    const rows = rowsOf(page, "Eval scores");
    await see(rows.filter({ hasText: "wrong-h200" }), "failed");
    assert.match(await rows.first().innerText(), /wrong-h200.*failed.*0\.600\s+0\.850/s);
    assert.match(await rows.last().innerText(), /scored-h200.*passed.*0\.960\s+0\.850/s);
  });

  scenario("a comparison says which rows are evals", async ({ page, open }) => {
    await open(`/sweeps/${sweeps.evals}/compare?with=${sweeps.twins}`);
    await see(rowsOf(page, "Comparison").filter({ hasText: "scored-h200" }), "· eval");
  });

  scenario("the baseline is the last published sweep, not the last", async ({ page, open }) => {
    await open(`/sweeps/${sweeps.latest}/compare`);
    const summary = page.getByRole("status").filter({ hasText: "1 of 2 regressed" });
    await link(summary, `sweep ${sweeps.published}`).waitFor();
    await page.getByLabel("Baseline").selectOption(String(sweeps.unpublished));
    await see(page, "None of 2 regressed");
    await page.getByLabel("Baseline").selectOption({ label: "Last published results" });
    await summary.waitFor();
  });

  scenario("comparable baselines come first, with ref, date and state", async ({ page, open }) => {
    await open(`/sweeps/${sweeps.latest}/compare`);
    const options = page.getByLabel("Baseline").locator("option");
    await countIs(options, 5);
    const ids = await options.evaluateAll((all) => all.slice(1).map(({ value }) => Number(value)));
    assert.deepEqual(ids, [sweeps.unpublished, sweeps.published, sweeps.evals, sweeps.twins]);
    const texts = await options.allTextContents();
    assert.match(texts[2], /main · PR 7 · \w{9} · .*\d:\d\d.* · succeeded · published · 1 recipe/);
    assert.match(texts[3], /failed · no recipe in common/);
  });

  scenario(
    "figures have their units on a phone",
    { viewport: { width: 360, height: 740 } },
    async ({ page, open }) => {
      const routes = [
        `/sweeps/${sweeps.latest}/results`,
        `/sweeps/${sweeps.latest}/compare`,
        "/history?key=exact-b300",
      ];
      for (const route of routes) {
        await open(route);
        const cell = page.locator('td[data-name="Throughput"]').first();
        // Browsers differ in whether they resolve the `attr()` of the style sheet here.
        const labelOf = (td) =>
          getComputedStyle(td, "::before").content.replace("attr(data-label)", td.dataset.label);
        await until(`a unit in ${route}`, async () =>
          (await cell.evaluate(labelOf)).includes("tok/s/GPU"),
        );
      }
    },
  );

  scenario("the workload stays while a larger one comes in", async ({ page, open }) => {
    await daemon.post("admin/pools/b300/pause");
    const id = await daemon.submit(["twin-fp8-h200", "exact-b300"]);
    await open(`/sweeps/${id}/results`);
    const workload = page.getByLabel("Workload");
    const first = await workload.inputValue();
    await daemon.post("admin/pools/b300/resume");
    await countIs(workload.locator("option", { hasText: "2 of 3 results" }), 1);
    assert.equal(await workload.inputValue(), first);
  });
});
