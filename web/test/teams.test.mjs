// Whose sweep it is, and what each team has used.
import assert from "node:assert/strict";
import { describe } from "node:test";
import { until } from "./support/daemon.mjs";
import {
  act,
  button,
  countIs,
  downloaded,
  fact,
  fitsPhone,
  link,
  rowsOf,
  see,
  stateIs,
  useDashboard,
} from "./support/dashboard.mjs";

const TEAMS = { red: { "max-gpus": 32, pools: { h200: { "max-gpus": 8 } } }, blue: {} };

describe("teams", () => {
  const tokens = {};
  const submitAs = async (person, key, more) => {
    const request = { keys: [key], evals: "none", ...more };
    return (await daemon.call("POST", "sweeps", request, tokens[person])).id;
  };
  const prepare = async () => {
    for (const [name, team] of [
      ["rita", "red"],
      ["bob", "blue"],
    ]) {
      tokens[name] = (await daemon.post("admin/tokens", { name, role: "bot", team })).token;
    }
    for (const id of [await submitAs("rita", "exact-b300"), await submitAs("bob", "exact-h200")]) {
      await until(`sweep ${id}`, async () => (await daemon.get(`sweeps/${id}`)).ended_at);
    }
  };
  const { daemon, scenario } = useDashboard(prepare, { settings: { teams: TEAMS } });
  const controlsOf = (page) => page.locator("main [aria-haspopup]");

  scenario("usage is grouped, filtered and downloaded", async ({ page, open }) => {
    await open("/usage");
    const rows = rowsOf(page, "Usage");
    await countIs(rows, 2);
    await page.getByRole("checkbox", { name: "Person" }).check();
    await page.getByRole("checkbox", { name: "Recipe" }).check();
    await see(rows, "exact-h200");
    await fitsPhone(page);
    await page.getByLabel("Only the team").selectOption("red");
    await page.getByLabel("Period").selectOption("7d");
    await page.reload();
    await countIs(rows, 1);
    assert.match(await rows.innerText(), /red\s+rita\s+exact-b300/);
    assert.equal(await page.getByLabel("Period").inputValue(), "7d");
    const csv = await downloaded(page, button(page, "Download CSV"));
    assert.match(csv, /gpu_hours_saved/);
    assert.match(csv, /rita/);
    assert.doesNotMatch(csv, /bob/);

    await page.getByLabel("Period").selectOption("dates");
    await page.getByLabel("Before (UTC)").fill("2020-02-01");
    await see(page, "No job ended in this period");
  });

  scenario(
    "a period that ends before it begins is explained",
    { expectedFailures: /400/ },
    async ({ page, open }) => {
      await open("/usage?from=2020-02-01&to=2020-01-01");
      await see(page.getByRole("alert"), "must come before");
    },
  );

  scenario("a team's holding follows its jobs", async ({ page, open }) => {
    await open("/usage");
    const teams = rowsOf(page, "Teams");
    await see(teams, "0 of 32");
    await see(teams, "h200: 8");
    await see(teams, "0, no limit");
    await submitAs("rita", "gated-h200");
    await see(teams, "1 of 32");
    await daemon.cancelAll();
    await see(teams, "0 of 32");
  });

  scenario("only a sweep's team or an operator is offered its controls", async ({ page, open }) => {
    const id = await submitAs("rita", "gated-h200");
    const [point] = await daemon.points(id);
    await open("/sweeps", tokens.bob);
    await see(page.getByRole("banner"), "team blue");
    await see(rowsOf(page, "Sweeps").first(), "team red");
    for (const route of [`/points/${point.id}`, `/sweeps/${id}`]) {
      await open(route, tokens.bob);
      await see(page, "Only the team red or an operator may change it.");
      await countIs(controlsOf(page), 0);
    }
    await see(fact(page, "Team"), "red");
    await fitsPhone(page);

    await open(`/sweeps/${id}`, tokens.rita);
    await act(page, "Cancel sweep");
    await stateIs(page, "cancelled");
    await open(`/points/${point.id}`);
    await act(page, "Retry point");
    await stateIs(page, "running");
    await daemon.cancelAll();
  });

  scenario(
    "a sweep without a team names none, and is no team's to change",
    async ({ page, open }) => {
      const id = await daemon.submit(["gated-h200"]);
      await open(`/sweeps/${id}`, tokens.bob);
      await see(page, "Only a token without a team or an operator");
      await countIs(controlsOf(page), 0);
      await countIs(fact(page, "Team"), 0);
      await daemon.cancelAll();
    },
  );

  scenario("a hold shows until its team ends it", async ({ page, open }) => {
    await open("/new?keys=oom-h200&conc=1&evals=none", tokens.rita);
    await page.getByLabel("Hold first failed job for").fill("10m");
    await button(page, "Dry run").click();
    await button(page, "Submit 1 point").click();
    await stateIs(page, "failed");
    await see(page, "holds 1 GPU until");
    await fitsPhone(page);
    const [sweep] = (await daemon.get("sweeps")).items;
    const [point] = await daemon.points(sweep.id);
    await link(page, "Fleet").click();
    await see(page.getByRole("article", { name: "Pool h200" }), "1 on hold");

    const hold = page.getByRole("region", { name: "Hold" });
    await open(`/points/${point.id}`, tokens.bob);
    await see(hold, `sweepd shell ${point.id}`);
    await see(page, "Only the team red");
    await countIs(controlsOf(page), 0);
    await open(`/points/${point.id}`, tokens.rita);
    await button(hold, "End hold").waitFor();
    await fitsPhone(page);
    await act(hold, "End hold");
    await hold.waitFor({ state: "detached" });
  });

  scenario("a sweep notices that its hold was ended elsewhere", async ({ page, open }) => {
    const id = await submitAs("bob", "oom-h200", { conc: [1], hold: "10m" });
    await open(`/sweeps/${id}/results`);
    await see(page, "holds 1 GPU until");
    const hours = fact(page, "GPU-hours");
    const hoursBefore = await hours.innerText();
    const [{ attempts }] = await daemon.points(id);
    await until(
      "the hold to cost 0.001 GPU-hours",
      () => Date.now() > Date.parse(attempts[0].ended_at) + 3_600,
    );
    await daemon.cancelAll();
    await countIs(page.getByText("holds 1 GPU"), 0);
    await until(
      "the hold's time to be counted",
      async () => (await hours.innerText()) !== hoursBefore,
    );
  });
});
