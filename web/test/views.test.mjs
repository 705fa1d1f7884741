// Each view, over sweeps that have ended.
import assert from "node:assert/strict";
import { describe } from "node:test";
import { until } from "./support/daemon.mjs";
import {
  button,
  countIs,
  downloaded,
  heading,
  isDrawn,
  link,
  rowsOf,
  see,
  sidewaysOverflow,
  stateIs,
  useDashboard,
} from "./support/dashboard.mjs";
import { FORMULA, HOSTILE, SECRET } from "./support/site.mjs";

describe("views", () => {
  const sweeps = {};
  const { daemon, scenario } = useDashboard(async () => {
    sweeps.baseline = await daemon.run(["exact-*"], { pr: 7 });
    await daemon.post(`sweeps/${sweeps.baseline}/publish`);
    const reuse = await daemon.post("reuse-sweep-run", { pr: 7, ref: "main" });
    sweeps.reused = reuse.sweep_id;
    daemon.write("speed", "80");
    sweeps.slower = await daemon.run(["exact-*"]);
    sweeps.mixed = await daemon.run(["oom-*", "flaky-*", "agentic-*"]);
    sweeps.scored = await daemon.run(["scored-*"], { evals: "all" });
    sweeps.hostile = await daemon.run(["hostile-*"]);
  });
  const pointOf = async (sweep, key) => {
    const points = await daemon.points(sweep);
    return points.find((point) => point.key === key).id;
  };
  const column = (rows, index) => rows.locator(`td:nth-child(${index})`).allInnerTexts();

  scenario("the fleet shows pools, GPU-hours and sweeps", async ({ page, open }) => {
    await open("/");
    await see(page.getByRole("article", { name: "Pool h200" }), "0 of 8");
    for (const outcome of ["Useful", "Wasted", "Saved"]) await see(page, `${outcome} GPU-hours`);
    await countIs(rowsOf(page, "Sweeps"), 6);
  });

  scenario("the list's filters are kept in the address", async ({ page, open }) => {
    await open("/sweeps");
    const rows = rowsOf(page, "Sweeps");
    await page.getByLabel("State").selectOption("failed");
    await countIs(rows, 2);
    await page.getByLabel("Recipe").fill("flaky");
    await countIs(rows, 1);
    await page.reload();
    await see(rows, "6 of 6 ended, 2 failed, 1 skipped");
    await page.getByLabel("Pull request").fill("7");
    await link(page, "Clear the filters").click();
    await countIs(rows, 6);
  });

  scenario(
    "a sweep shows its grid, and its failures with the deciding line",
    async ({ page, open }) => {
      await open(`/sweeps/${sweeps.mixed}`);
      await stateIs(page, "failed");
      await countIs(rowsOf(page, "Points by arm"), 3);
      await page.getByRole("link", { name: /flaky-h200.*: succeeded, 2 attempts/ }).waitFor();
      const failures = page.getByRole("region", { name: "Failures" });
      await see(failures, "gpu-oom");
      await see(failures, "CUDA out of memory");
      await see(page.getByRole("region", { name: "Skipped" }), "1 point:");
      await button(page, "2 failed").click();
      await countIs(page.locator(".cell"), 2);
    },
  );

  scenario("reused points name their source", async ({ page, open }) => {
    await open(`/sweeps/${sweeps.reused}`);
    await countIs(rowsOf(page, "Reused points"), 7);
    await link(rowsOf(page, "Reused points").first(), `sweep ${sweeps.baseline}`).click();
    await heading(page, `Sweep ${sweeps.baseline}`);
  });

  scenario(
    "a point shows each attempt's phases, log, command and files",
    async ({ page, open }) => {
      const point = await pointOf(sweeps.mixed, "flaky-h200");
      await open(`/points/${point}`);
      await countIs(page.getByRole("list", { name: /Phases of attempt/ }), 2);
      await see(page, "failed here");
      await see(page.getByRole("log"), "Successful requests: 9");
      await link(page, "Show its log and files").click();
      await page.locator(".log .deciding").first().waitFor();
      await link(page, "Command").click();
      await see(page, 'exec "$SIM" bench');
      await see(page, "export MODEL=test/Model");
      const html = await page.content();
      assert.ok(!html.includes(SECRET));
      await link(page, "Files").click();
      assert.match(await downloaded(page, button(page, "Download job.log")), /startup complete/);
    },
  );

  scenario(
    "results have a curve for each arm, a frontier and a sortable table",
    async ({ page, open }) => {
      await open(`/sweeps/${sweeps.baseline}/results`);
      const rows = rowsOf(page, "Throughput results");
      const curves = page.getByRole("group", { name: "Curves" }).getByRole("checkbox");
      const frontier = async () => {
        const throughputs = await column(rows.filter({ hasText: "frontier" }), 4);
        return throughputs.sort();
      };
      await countIs(curves, 3);
      await isDrawn(page.locator("canvas"));
      assert.deepEqual(await frontier(), ["1,000", "12,000", "3,000", "4,000"]);
      await page.getByRole("checkbox", { name: /exact-b300/ }).uncheck();
      assert.deepEqual(await frontier(), ["1,000", "2,000", "4,000"]);
      await button(page, "Throughput").click();
      await button(page, "Throughput").click();
      assert.deepEqual(await column(rows, 4), [
        "12,000",
        "4,000",
        "3,000",
        "2,000",
        "1,000",
        "1,000",
        "500",
      ]);
      await page.getByLabel("Horizontal axis").selectOption("ttft");
      assert.deepEqual(await frontier(), ["1,000", "2,000", "4,000"]);
      await page.getByLabel("Statistic").selectOption("p99");
      await page.getByLabel("Log scales").check();
      await page.getByRole("img", { name: /against Time to first token, p99/ }).waitFor();
    },
  );

  scenario(
    "agentic and simulated results and eval scores are shown as such",
    async ({ page, open }) => {
      const workload = encodeURIComponent("agentic · agentic");
      await open(`/sweeps/${sweeps.mixed}/results?workload=${workload}`);
      const rows = rowsOf(page, "Throughput results");
      await countIs(rows.filter({ hasText: "simulated" }).filter({ hasText: "agentic-b300" }), 2);
      for (const index of [4, 5, 6, 7]) {
        const figures = await column(rows, index);
        assert.match(figures.join(" "), /^[\d,.]+ [\d,.]+$/);
      }
      await open(`/sweeps/${sweeps.scored}/results`);
      await see(rowsOf(page, "Eval scores"), "0.960");
    },
  );

  scenario("a comparison marks changes past the threshold", async ({ page, open }) => {
    await open(`/sweeps/${sweeps.slower}/compare`);
    await see(page, "3 of 7 regressed");
    await see(rowsOf(page, "Comparison").first(), "−20.0%");
    await page.getByLabel("Threshold").fill("25");
    await see(page, "None of 7 regressed");
    await open(`/sweeps/${sweeps.baseline}/compare`);
    await see(page, "No other sweep has published results");
    await page.getByLabel("Or a sweep's number").fill(String(sweeps.slower));
    await button(page, "3 improved").click();
    await countIs(rowsOf(page, "Comparison"), 3);
  });

  scenario("text from recipes and logs stays text, also in CSV", async ({ page, open }) => {
    const points = await daemon.points(sweeps.hostile);
    const point = points.find(({ state }) => state === "failed").id;
    const routes = [
      "/new",
      `/sweeps/${sweeps.hostile}`,
      `/points/${point}?tab=command`,
      `/points/${point}?find=${encodeURIComponent("<img src=x")}`,
    ];
    for (const route of routes) {
      await open(route);
      await page.getByText(HOSTILE).locator("visible=true").first().waitFor();
      assert.equal(await page.locator("body img, body script").count(), 0);
    }
    await see(page, "3 matching lines in the whole log");
    const log = await page.getByRole("log").innerText();
    assert.ok(!log.includes("[31m"));
    await open(`/sweeps/${sweeps.hostile}/results`);
    const csv = await downloaded(page, button(page, "Download CSV"));
    assert.ok(csv.includes(`,'${FORMULA},`));
  });

  scenario(
    "what does not exist is said so",
    { expectedFailures: /404/ },
    async ({ page, open }) => {
      await open("/nowhere");
      await heading(page, "No such page");
      const routes = ["/sweeps/999", "/points/99999", `/sweeps/${sweeps.slower}/compare?with=888`];
      for (const route of routes) {
        await open(route);
        const [missingId] = /\d+$/.exec(route);
        await see(page.getByRole("alert"), missingId);
      }
    },
  );

  scenario("the keyboard reaches a point through the grid", async ({ page, open }) => {
    await open(`/sweeps/${sweeps.baseline}?find=h200`);
    const focused = () =>
      page.evaluate(() => document.activeElement.getAttribute("aria-label") ?? "");
    await countIs(page.locator(".cell"), 5);
    assert.equal(await page.locator('.cell[tabindex="0"]').count(), 1);
    await until("Tab to reach the grid", async () => {
      await page.keyboard.press("Tab");
      return (await focused()).includes("concurrency");
    });
    await page.keyboard.press("End");
    assert.match(await focused(), /tp1.*concurrency 4/i);
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("ArrowLeft");
    assert.match(await focused(), /tp2.*concurrency 1/i);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: /^Point \d+/ }).waitFor();
    assert.equal(await page.evaluate(() => document.activeElement.tagName), "MAIN");
  });

  scenario(
    "every view fits a phone, in the dark scheme",
    { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
    async ({ page, open }) => {
      const point = await pointOf(sweeps.mixed, "oom-h200");
      const selectorsByRoute = {
        "/": ".pools",
        "/sweeps": "tbody tr",
        "/new": ".recipes",
        "/usage": "tbody tr",
        "/history?key=exact-h200": "canvas[width]",
        [`/sweeps/${sweeps.mixed}`]: ".failure",
        [`/sweeps/${sweeps.slower}/results`]: "canvas[width]",
        [`/sweeps/${sweeps.slower}/compare`]: ".chip",
        [`/points/${point}`]: ".log",
        [`/points/${point}?tab=command`]: "text=export MODEL",
        [`/points/${point}?tab=files`]: "tbody tr",
      };
      for (const [route, selector] of Object.entries(selectorsByRoute)) {
        await open(route);
        await page.locator(selector).first().waitFor();
        assert.equal(await sidewaysOverflow(page), 0, route);
      }
      const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      assert.equal(background, "rgb(16, 19, 25)");
    },
  );
});
