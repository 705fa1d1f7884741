// Signing in, changing things, and staying current.
import assert from "node:assert/strict";
import { describe } from "node:test";
import {
  act,
  addressOf,
  button,
  countIs,
  heading,
  link,
  rowsOf,
  see,
  stateIs,
  useDashboard,
} from "./support/dashboard.mjs";

describe("actions", () => {
  const { daemon, scenario } = useDashboard();
  const tokenFor = (role) => daemon.post("admin/tokens", { name: `a-${role}`, role });
  const countSweeps = async () => (await daemon.get("sweeps")).items.length;

  scenario("the sign-in link leaves no token in the address", async ({ page }) => {
    await page.goto(`${daemon.url}/#token=${daemon.token}`);
    await see(page, "No sweeps yet");
    assert.ok(!(await addressOf(page)).includes(daemon.token));
    await page.reload();
    await button(page, "Sign out").click();
    await page.reload();
    await heading(page, "Sign in");
  });

  scenario(
    "the form refuses a wrong token and keeps the address",
    { expectedFailures: /401/ },
    async ({ page }) => {
      await page.goto(`${daemon.url}/#/sweeps`);
      const signIn = async (token) => {
        await page.getByLabel("Token").fill(token);
        await page.keyboard.press("Enter");
      };
      for (const wrong of ["wrong", "wröng ✓"]) {
        await signIn(wrong);
        await see(page.getByRole("alert"), "refused");
      }
      await signIn(daemon.token);
      await heading(page, "Sweeps");
    },
  );

  scenario(
    "a role sees only its controls, and a revoked token is signed out",
    { expectedFailures: /401/ },
    async ({ page, open }) => {
      await daemon.post("admin/pools/h200/pause");
      const id = await daemon.submit(["exact-h200"]);
      const controls = () => page.locator("main [aria-haspopup]").allInnerTexts();
      const viewer = await tokenFor("viewer");
      const bot = await tokenFor("bot");
      await open(`/sweeps/${id}`, bot.token);
      await stateIs(page, "queued");
      assert.deepEqual(await controls(), ["Cancel sweep"]);
      await open(`/sweeps/${id}`, viewer.token);
      await see(page, "a-viewer");
      await stateIs(page, "queued");
      assert.deepEqual(await controls(), []);
      await link(page, "Fleet").click();
      await see(page, "paused");
      assert.deepEqual(await controls(), []);
      await link(page, "New sweep").click();
      await see(page, "may only view");
      await daemon.call("DELETE", `admin/tokens/${viewer.id}`);
      await heading(page, "Sign in");
      await daemon.cancelAll();
      await daemon.post("admin/pools/h200/resume");
    },
  );

  scenario("an operator pauses a pool, ranks a sweep and resumes", async ({ page, open }) => {
    await open("/");
    const pool = page.getByRole("article", { name: "Pool b300" });
    await act(pool, "Pause", { Reason: "firmware update" });
    await see(pool, "firmware update");
    const id = await daemon.submit(["exact-b300"], { canary: "none" });
    await see(pool, "2 points");
    await see(rowsOf(page, "Sweeps").first(), "no history for 2 points");

    await open(`/sweeps/${id}`);
    await act(page, "Set priority", { "higher runs first": "42" });
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await page.locator(".cell").first().click();
    await see(page, /Why it waits:.*firmware update/);
    await see(page, /Place \d of 2/);
    await page.getByText("42", { exact: true }).waitFor();

    await link(page, "Fleet").click();
    await act(pool, "Resume");
    await see(rowsOf(page, "Sweeps").first(), "succeeded");
  });

  scenario(
    "an operator quarantines and releases a node",
    { expectedFailures: /400|422/ },
    async ({ page, open }) => {
      await open("/");
      const pool = page.getByRole("article", { name: "Pool gb200" });
      await act(pool, "Quarantine node", { Node: "two nodes" });
      await see(pool.getByRole("alert"), "one node's name");
      await pool.getByLabel("Node", { exact: true }).fill("one");
      await countIs(pool.getByRole("alert"), 0);
      await page.keyboard.press("Escape");
      await pool.getByRole("dialog").waitFor({ state: "detached" });
      const focused = await page.evaluate(() => document.activeElement.textContent);
      assert.equal(focused, "Quarantine node");
      await act(pool, "Quarantine node", { Node: "gpu-07", Reason: "ECC errors", Duration: "2h" });
      await see(pool, "quarantined until");
      await act(pool, "Release");
      await pool.getByText("gpu-07", { exact: true }).waitFor({ state: "detached" });
    },
  );

  scenario(
    "a new sweep is planned before it is submitted",
    { expectedFailures: /400|404|422/ },
    async ({ page, open }) => {
      await open("/new");
      const sweepsBefore = await countSweeps();
      assert.ok(await page.getByRole("checkbox", { name: /unserved/ }).isDisabled());
      await page.getByLabel("Filter recipes").fill("exact");
      await button(page, "Select shown").click();
      await button(page, "Dry run").click();
      await see(page, "7 points asking for 9 GPUs");
      await page.getByLabel("Only these concurrencies").fill("2");
      await page.getByRole("region", { name: "Plan" }).waitFor({ state: "detached" });
      await button(page, "Dry run").click();
      await countIs(rowsOf(page, "Planned arms"), 3);
      assert.equal(await countSweeps(), sweepsBefore);
      await button(page, "Submit 3 points").click();
      await stateIs(page, "succeeded");
      await countIs(page.getByRole("link", { name: /: succeeded$/ }), 3);

      await open("/new?from=changelog&base=no-such-branch");
      await button(page, "Dry run").click();
      await see(page.getByRole("alert"), "no-such-branch");
    },
  );

  scenario("a sweep is started from a file of rows", async ({ page, open }) => {
    const [{ row }] = await daemon.points(await daemon.run(["exact-b300"]));
    const choose = (text) =>
      page.getByLabel("The planner's JSON").setInputFiles({
        name: "rows.json",
        mimeType: "application/json",
        buffer: Buffer.from(text),
      });
    await open("/new?from=rows");
    await choose("[{");
    await see(page.getByRole("alert"), "rows.json is not JSON.");
    await choose(JSON.stringify([row]));
    await see(page, "Nothing starts yet.");
    await button(page, "Dry run").click();
    await button(page, "Submit 1 point").click();
    await stateIs(page, "succeeded");
    await see(page, "1 row planned by InferenceX");
  });

  scenario("sweeps and points are cancelled and retried", async ({ page, open }) => {
    const id = await daemon.submit(["gated-h200"]);
    await open(`/sweeps/${id}`);
    await stateIs(page, "running");
    await act(page, "Cancel sweep");
    await page.getByRole("link", { name: /: cancelled/ }).waitFor();
    await act(page, "Retry sweep");
    await page.getByRole("link", { name: /: running/ }).click();
    await act(page, "Cancel point");
    await stateIs(page, "cancelled");
    await act(page, "Retry point");
    await stateIs(page, "running");
    await daemon.cancelAll();
  });

  scenario(
    "a live log and its point carry on after the daemon restarts",
    { expectedFailures: /net::ERR/ },
    async ({ page, open }) => {
      const id = await daemon.submit(["gated-h200"]);
      const [point] = await daemon.points(id);
      await open(`/points/${point.id}`);
      const log = page.getByRole("log");
      await see(log, "before the first gate");
      await see(page, /^Live$/);
      const resumed = page.waitForRequest((request) => "last-event-id" in request.headers());
      // Gives the page an event to resume from.
      await daemon.run(["exact-b300"]);
      daemon.write("first");
      await see(log, "before the second gate");

      await daemon.stop("SIGKILL");
      await see(page.getByRole("alert"), "Reconnecting");
      assert.ok(await log.isVisible());
      daemon.write("second");
      await daemon.start();
      await resumed;
      await stateIs(page, "succeeded");
      await countIs(page.getByRole("alert"), 0);
    },
  );
});
