// A real daemon in a temporary folder, driven through its API.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { writeConfig, writeSite } from "./site.mjs";

export const TIMEOUT_MS = 30_000;
const PROGRAMS = resolve(process.env.SWEEPD_BIN ?? "../build/bin");

const hasEnded = ({ state }) => ["succeeded", "failed", "cancelled"].includes(state);

/** Polls until `check` gives something true, and returns that. */
export async function until(what, check) {
  const deadline = Date.now() + TIMEOUT_MS;
  while (Date.now() < deadline) {
    const value = await check();
    if (value) return value;
    await pause(50);
  }
  assert.fail(`gave up waiting for ${what}`);
}

export class Daemon {
  folder = mkdtempSync(join(tmpdir(), "sweepd-web-"));
  #settings;
  #env;
  #process;
  #log = "";

  /** `settings` go into the configuration, and `env` into the daemon's environment. */
  constructor({ settings, env } = {}) {
    this.#settings = settings;
    this.#env = env;
    writeSite(this.folder);
  }

  get running() {
    return this.#process?.exitCode === null && this.#process.signalCode === null;
  }

  /** A restart takes the port of the first start, as a daemon with a fixed address would. */
  async start() {
    const urlFile = join(this.folder, "state/url");
    rmSync(urlFile, { force: true });
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    writeConfig(this.folder, PROGRAMS, listen, this.#settings);
    const env = {
      ...process.env,
      PATH: `${join(this.folder, "bin")}:${process.env.PATH}`,
      ...this.#env,
    };
    const words = ["serve", "--config", join(this.folder, "sweepd.yaml")];
    this.#process = spawn(join(PROGRAMS, "sweepd"), words, {
      env,
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.#process.stderr.on("data", (text) => (this.#log += text));
    await once(this.#process, "spawn");
    this.url = await until("the daemon to listen", () => {
      assert.ok(this.running, `the daemon exited:\n${this.#log}`);
      return existsSync(urlFile) && readFileSync(urlFile, "utf8").trim();
    });
    this.token = readFileSync(join(this.folder, "state/operator.token"), "utf8").trim();
  }

  async stop(signal = "SIGTERM") {
    if (!this.running) return;
    this.#process.kill(signal);
    await once(this.#process, "exit");
  }

  /** Jobs outlive the daemon, so they are ended first. */
  async dispose() {
    try {
      if (this.url && !this.running) await this.start();
      if (this.url) await this.cancelAll();
    } finally {
      await this.stop();
      rmSync(this.folder, { recursive: true, force: true });
    }
  }

  async cancelAll() {
    const { items: sweeps } = await this.get("sweeps");
    for (const sweep of sweeps) {
      // A sweep may end by itself at this moment; the wait below is the check.
      if (!hasEnded(sweep)) await this.post(`sweeps/${sweep.id}/cancel`).catch(() => undefined);
      await until(`the attempts of sweep ${sweep.id} to end`, async () => {
        const points = await this.points(sweep.id);
        return points.flatMap((point) => point.attempts).every(hasEnded);
      });
      await this.#endHold(sweep.id);
    }
    await until("the held jobs to end", async () => {
      const { items: pools } = await this.get("pools");
      return pools.every((pool) => pool.gpus_on_hold === 0);
    });
  }

  async #endHold(sweepId) {
    const points = await this.points(sweepId);
    const held = points.find((point) => point.attempts.some((attempt) => attempt.held));
    if (held) await this.post(`points/${held.id}/end-hold`);
  }

  async call(method, path, body, token = this.token) {
    const headers = {
      Authorization: `Bearer ${token}`,
      "Content-Type": "application/json",
      Connection: "close",
    };
    const response = await fetch(`${this.url}/v1/${path}`, {
      method,
      headers,
      body: body && JSON.stringify(body),
    });
    const reply = await response.json();
    assert.ok(response.ok, `${method} ${path}: ${JSON.stringify(reply)}`);
    return reply;
  }

  get = (path) => this.call("GET", path);
  post = (path, body = {}) => this.call("POST", path, body);
  write = (name, text = "") => writeFileSync(join(this.folder, name), text);

  async points(sweepId) {
    const page = await this.get(`sweeps/${sweepId}/points?limit=1000`);
    return page.items;
  }

  /** Returns the sweep's id. */
  async submit(keys, more = {}) {
    const sweep = await this.post("sweeps", { keys, evals: "none", ...more });
    return sweep.id;
  }

  /** As `submit`, and waits for the sweep to end. */
  async run(keys, more) {
    const id = await this.submit(keys, more);
    await until(`sweep ${id} to end`, async () => hasEnded(await this.get(`sweeps/${id}`)));
    return id;
  }
}
