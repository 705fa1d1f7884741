// Findings, grids, searches and history, and the form that starts an experiment.
import assert from "node:assert/strict";
import { describe } from "node:test";
import {
  act,
  button,
  countIs,
  downloaded,
  heading,
  isDrawn,
  link,
  rowsOf,
  see,
  useDashboard,
} from "./support/dashboard.mjs";
import { commitImage } from "./support/site.mjs";

describe("tuning", () => {
  const sweeps = {};
  const { daemon, scenario } = useDashboard(async () => {
    const run = (more) => daemon.run(["exact-h200"], { conc: [4], ...more });
    const runHistory = async () => {
      // A step takes five results before it and three after.
      for (let index = 0; index < 8; index++) {
        if (index === 5) {
          commitImage(daemon.folder, "exact-b300", "test/engine:2");
          daemon.write("speed", "80");
        }
        sweeps.latest = await daemon.run(["exact-b300"], { conc: [2] });
      }
    };
    const search = { targets: { median_ttft: { max: 0.35 } }, range: [1, 8] };
    [sweeps.plain, sweeps.slower, sweeps.stumbled, sweeps.grid, sweeps.search] = await Promise.all([
      run(),
      run({ override: { env: { GAIN: 80 } } }),
      run({ repeats: 4, override: { env: { STUMBLE: 1 } } }),
      run({ repeats: 3, vary: { "env.GAIN": [90, 120] } }),
      daemon.run(["exact-b300"], { search }),
      runHistory(),
    ]);
  });
  const comparison = (id) => `/sweeps/${id}/compare?with=${sweeps.plain}`;

  scenario("more runs decide an undecided comparison", async ({ page, open }) => {
    const viewer = await daemon.post("admin/tokens", { name: "viewer", role: "viewer" });
    const rows = rowsOf(page, "Comparison");
    await open(comparison(sweeps.slower), viewer.token);
    await see(page, "nothing is confirmed");
    for (const text of ["undecided", "env.GAIN=80", "1 → 1", "0.400 → 0.400"])
      await see(rows, text);
    assert.equal(await button(page, "Confirm").count(), 0);

    await open(`${comparison(sweeps.slower)}&threshold=4`);
    const asked = page.waitForRequest(/confirm/);
    await act(page, "Confirm");
    assert.ok((await asked).url().endsWith(`?with=${sweeps.plain}&threshold=0.04`));
    const started = page.getByRole("status").filter({ hasText: "More runs" }).getByRole("link");
    await countIs(started, 2);
    for (const text of ["3 → 3", "worse", /Throughput −[\d.]+% to −[\d.]+%/]) await see(rows, text);
    await rows.locator(".interval").waitFor();
    await countIs(button(page, "Confirm"), 0);
    await started.first().click();
    await see(page, "It adds runs to");
  });

  scenario("a run that was set aside leads to its attempt", async ({ page, open }) => {
    await open(comparison(sweeps.stumbled));
    await see(rowsOf(page, "Comparison"), "set aside");
    await page.getByRole("link", { name: /^attempt/ }).click();
    const [point] = await daemon.points(sweeps.stumbled);
    await see(page, `Inside attempt ${point.attempts[0].id}`);
    await see(page, "4 of 4");
    await page.locator("dd", { hasText: "env.STUMBLE=1" }).waitFor();
  });

  scenario("a grid's variants are told apart and ranked", async ({ page, open }) => {
    // These jobs have no GPU to measure.
    await page.route(/results.*kind=throughput/, async (route) => {
      const rows = await (await route.fetch()).json();
      await route.fulfill({ json: rows.map((row) => ({ ...row, joules_per_output_token: 1.25 })) });
    });
    await open(`/sweeps/${sweeps.grid}`);
    await see(page.locator(".heading"), "experiment");
    await page.getByRole("link", { name: /env.GAIN=90.*3 of 3 runs/ }).waitFor();
    await link(page, "Results").click();
    const ranking = page.getByRole("region", { name: "Variants" });
    await see(ranking, "beyond noise: +33.3%");
    assert.deepEqual(await ranking.getByRole("link").allInnerTexts(), [
      "env.GAIN=120",
      "env.GAIN=90",
    ]);
    await page.getByRole("checkbox", { name: /env.GAIN=120/ }).waitFor();
    const row = rowsOf(page, "Throughput results").filter({ hasText: "env.GAIN=90" });
    for (const text of ["3,600", "spread 0.0%", "1.25"]) await see(row, text);
  });

  scenario("a search shows its answer and its probes", async ({ page, open }) => {
    await open(`/sweeps/${sweeps.search}/results`);
    const answer = rowsOf(page, "Answers");
    await see(answer, "converged");
    const cells = await answer.locator("td").allInnerTexts();
    assert.deepEqual(cells.slice(1, 4), ["3", "4", "1 to 8"]);
    await see(rowsOf(page, "Probes").filter({ hasText: "missed" }), "0.400");
    await isDrawn(page.getByRole("img", { name: /median_ttft .* against Concurrency/ }));
  });

  scenario("history marks a step and a new image", async ({ page, open }) => {
    await open(`/sweeps/${sweeps.latest}/results`);
    await link(page, "history").click();
    await heading(page, "History of exact-b300");
    const rows = rowsOf(page, "History");
    await countIs(rows, 8);
    for (const text of ["step −20.0%", "new image", "test/engine:2"]) await see(rows.nth(2), text);
    await isDrawn(page.locator("canvas"));
    const csv = await downloaded(page, button(page, "Download CSV"));
    assert.equal(csv.trim().split("\n").length, 9);
    await rows.getByRole("link").first().click();
    await page.getByRole("heading", { name: /^Point/ }).waitFor();
    await link(page, "history").click();
    await page.getByLabel("Measure").selectOption("score");
    await see(page, "No result matches");
  });

  scenario(
    "the form starts an experiment, and names what is wrong with one",
    { expectedFailures: /400|422/ },
    async ({ page, open }) => {
      await open("/new?keys=exact-b300&evals=none");
      const summary = page.locator("summary", { hasText: "Experiment" });
      await summary.waitFor();
      assert.ok(await page.getByLabel("Repeats").isHidden());
      await summary.click();
      await page.getByLabel("Variables").fill("GAIN");
      await see(page, '"GAIN" is not of the form NAME=VALUE');
      await page.getByLabel("Variables").fill("NOTE=a=b");
      await page.getByLabel("Latency targets").fill("p98_ttft<=1");
      await page.getByLabel("Search from").fill("2");
      await page.getByLabel("Search to").fill("3");
      await button(page, "Dry run").click();
      await see(page.getByRole("alert"), "p98_ttft");

      await page.getByLabel("Latency targets").fill("median_ttft <= 1\nmedian_intvty>=5");
      await page.getByLabel("Image", { exact: true }).fill("test/engine:3");
      await page.getByLabel("Vary").fill("env.GAIN=90, 110");
      await button(page, "Dry run").click();
      await see(rowsOf(page, "Planned arms"), "env.GAIN=110");
      const sent = page.waitForRequest((request) => "idempotency-key" in request.headers());
      await page.getByRole("button", { name: /^Submit/ }).click();
      assert.deepEqual((await sent).postDataJSON(), {
        keys: ["exact-b300"],
        evals: "none",
        override: { image: "test/engine:3", env: { NOTE: "a=b" } },
        vary: { "env.GAIN": ["90", "110"] },
        search: {
          targets: { median_ttft: { max: 1 }, median_intvty: { min: 5 } },
          range: { min: 2, max: 3 },
        },
      });
      await link(page, "Results").click();
      await countIs(rowsOf(page, "Answers").filter({ hasText: "none-fails" }), 2);
      await page.getByLabel("Probes of").selectOption({ index: 1 });
      await see(rowsOf(page, "Probes"), "4,950");

      await open("/new?keys=exact-b300&evals=none&repeats=5&vary=conc%3D3,48");
      assert.equal(await page.getByLabel("Repeats").inputValue(), "5");
      await button(page, "Dry run").click();
      await see(rowsOf(page, "Planned arms"), "3, 48");
      await see(rowsOf(page, "Planned arms"), /^5$/);
    },
  );

  scenario(
    "each of these views fits a phone",
    { viewport: { width: 360, height: 740 } },
    async ({ page, open }) => {
      const selectorsByRoute = {
        [comparison(sweeps.stumbled)]: ".interval",
        [`/sweeps/${sweeps.grid}/results`]: ".variant",
        [`/sweeps/${sweeps.search}/results`]: ".panels canvas[width]",
        "/history?key=exact-b300": "canvas[width]",
        "/new?repeats=3": "textarea",
      };
      for (const [route, selector] of Object.entries(selectorsByRoute)) {
        await open(route);
        await page.locator(selector).first().waitFor();
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, route);
      }
    },
  );
});
