// Jobs on a Slurm pool and what Slurm says of its nodes, against a private cluster.
import { after, before, describe } from "node:test";
import {
  act,
  button,
  countIs,
  fact,
  fitsPhone,
  link,
  see,
  stateIs,
  useDashboard,
} from "./support/dashboard.mjs";
import { SlurmLab } from "./support/slurm-lab.mjs";

const pool = (sku, nodes) => ({
  runners: [sku, `cluster:${sku}`],
  partition: sku,
  gres: `gpu:${sku}:{gpus}`,
  nodes,
  "cpus-per-gpu": 2,
  "mem-per-gpu": "7GiB",
  "gpu-check": false,
  "min-free-disk": "1MB",
});

describe("slurm", () => {
  const lab = new SlurmLab();
  const pools = { h200: { ...pool("h200", 2), "max-gpus": 8 }, b300: pool("b300", 1) };
  const settings = { clusters: { lab: { backend: "slurm", pools } } };
  before(() => lab.up());
  const { daemon, scenario } = useDashboard(undefined, { settings, env: lab.env });
  after(() => lab.down());

  scenario("a sweep runs as a Slurm job, and is cancelled", async ({ page, open }) => {
    await open("/new?keys=gated-h200&evals=none");
    await button(page, "Dry run").click();
    await button(page, "Submit 1 point").click();
    await page.getByRole("link", { name: /: running/ }).click();
    await see(page, /pool h200 · h200-\d · job \d+/);
    await see(page.getByRole("log"), "before the first gate");
    await link(page, "Command").click();
    await see(page, "--partition=h200");
    await link(page, "Fleet").click();
    const gpusInUse = fact(page.getByRole("article", { name: "Pool h200" }), "GPUs in use");
    await see(gpusInUse, /^[1-8] of 16/);
    await page.getByRole("link", { name: /gated-h200/ }).click();
    await act(page, "Cancel sweep");
    await stateIs(page, "cancelled");
    await link(page, "Fleet").click();
    await see(gpusInUse, /^0 of 16/);
  });

  scenario("a pool follows its nodes, and is unusable without any", async ({ page, open }) => {
    await open("/");
    const card = page.getByRole("article", { name: "Pool h200" });
    const badge = card.locator(".badge");
    await see(card, "2 usable, 0 drained, 0 down");
    await see(fact(card, "GPUs in use"), "limited to 8");

    lab.scontrol("update", "NodeName=h200-1", "State=drain", "Reason=bad fan");
    await see(card, "h200-1 drained: bad fan");
    await see(badge, "active");
    lab.scontrol("update", "NodeName=h200-2", "State=down", "Reason=no power");
    await see(card, "h200-2 down: no power");
    await see(card, "0 usable, 1 drained, 1 down");
    await see(badge, "unusable");
    await fitsPhone(page);

    lab.scontrol("update", "NodeName=h200-1", "State=resume");
    await see(badge, "active");
    await countIs(card.getByText("No job can start here"), 0);
  });

  scenario("maintenance shows with the start that it delays", async ({ page, open }) => {
    const times = ["StartTime=now+10minutes", "Duration=60"];
    const reservation = ["ReservationName=firmware", "Nodes=b300-1", "Users=root", "Flags=MAINT"];
    lab.scontrol("create", "reservation", ...reservation, ...times);
    await open("/");
    const card = page.getByRole("article", { name: "Pool b300" });
    await see(card, "Maintenance firmware takes 1 node from");
    await daemon.submit(["exact-b300"]);
    await see(card, "Slurm expects to start its next job at");
    await fitsPhone(page);
  });
});
