// What a sweep should cost, when it should run, and what changes that.
import { describe } from "node:test";
import {
  button,
  countIs,
  fact,
  fitsPhone,
  see,
  stateIs,
  useDashboard,
} from "./support/dashboard.mjs";

/** Less than any job spends. */
const TINY_BUDGET = "0.0000001";

/** Leaves the page only its events to learn from. */
const stopPolling = (page) => page.addInitScript(() => (window.setInterval = () => 0));

describe("forecast", () => {
  const { daemon, scenario } = useDashboard((daemon) => daemon.run(["exact-b300"]));

  scenario("a dry run has an estimate, and warns of a small budget", async ({ page, open }) => {
    const warning = page.getByText("The estimate passes the budget");
    await open("/new?keys=exact-b300&evals=none&max-gpu-hours=5");
    await button(page, "Dry run").click();
    await see(fact(page, "Estimated GPU-hours"), /0\.00/);
    await see(fact(page, "Start"), "about");
    await see(fact(page, "Finish"), "about");
    await countIs(warning, 0);
    await page.getByLabel("Budget in GPU-hours").fill(TINY_BUDGET);
    await page.getByRole("region", { name: "Plan" }).waitFor({ state: "detached" });
    await button(page, "Dry run").click();
    await warning.waitFor();
    await fitsPhone(page);

    await open("/new?keys=agentic-b300&evals=none");
    await button(page, "Dry run").click();
    await see(fact(page, "Estimated GPU-hours"), "no history for 2 points");
  });

  scenario("unchanged points are reused on request", async ({ page, open }) => {
    await open("/new?keys=exact-b300,gated-h200&evals=none");
    await page.getByLabel("Run only the points that have no recent result").check();
    await button(page, "Dry run").click();
    await see(page, "1 point asking for");
    await see(page, "recent results of 2 unchanged points");
    await button(page, "Submit 3 points").click();
    await button(page, "2 reused").waitFor();
    await daemon.cancelAll();
  });

  scenario("a sweep shows its budget, and no retry once that is spent", async ({ page, open }) => {
    await daemon.post("admin/pools/b300/pause");
    const id = await daemon.submit(["exact-b300"], { max_gpu_hours: Number(TINY_BUDGET) });
    await open(`/sweeps/${id}`);
    await see(fact(page, "Budget"), "cancels it once spent");
    await see(fact(page, "GPU-hours to come"), "likely to pass its budget");
    await fitsPhone(page);
    await daemon.post("admin/pools/b300/resume");
    await stateIs(page, "cancelled");
    await see(fact(page, "Budget"), "cannot be retried");
    await countIs(button(page, "Retry sweep"), 0);
  });

  scenario("a waiting point follows pauses and priorities", async ({ page, open }) => {
    await stopPolling(page);
    await daemon.post("admin/pools/h200/pause", { reason: "first reason" });
    const id = await daemon.submit(["gated-h200"]);
    const [point] = await daemon.points(id);
    await open(`/points/${point.id}`);
    await see(page, "Place 1 of 1 in the order of dispatch");
    await daemon.post("admin/pools/h200/pause", { reason: "second reason" });
    await see(page, /Why it waits:.*second reason/);
    await daemon.post(`admin/sweeps/${id}/priority`, { priority: 42 });
    await see(fact(page, "Priority"), "42");

    await open(`/sweeps/${id}`);
    const waiting = page.getByRole("region", { name: "Waiting" });
    await see(waiting, "second reason");
    await daemon.post("admin/pools/h200/pause", { reason: "third reason" });
    await see(waiting, "third reason");
    await daemon.cancelAll();
    await daemon.post("admin/pools/h200/resume");
  });

  scenario("the fleet follows a cluster's pause and a quarantine", async ({ page, open }) => {
    await stopPolling(page);
    await open("/");
    const pool = page.getByRole("article", { name: "Pool gb200" });
    await see(pool, "active");
    await daemon.post("admin/clusters/idle/pause", { reason: "power work" });
    await see(pool, "power work");
    await daemon.post("admin/quarantine", { pool: "gb200", node: "gpu-07" });
    await see(pool, "quarantined until released");
  });

  scenario("a point behind a full pool says when it should start", async ({ page, open }) => {
    const { gpus } = (await daemon.get("pools")).items.find(({ name }) => name === "h200");
    let last;
    for (let job = 0; job <= gpus; job++) {
      last = await daemon.submit(["gated-h200"], { override: { env: { JOB: String(job) } } });
    }
    const [point] = await daemon.points(last);
    await open(`/points/${point.id}`);
    await see(page, "It should start at about");
    await daemon.cancelAll();
  });
});
