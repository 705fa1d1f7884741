// A real daemon in a temporary folder, driven through its API.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { writeConfig, writeSite } from "./site.mjs";

export const PATIENCE_MS = 30_000;
const PROGRAMS = resolve(process.env.SWEEPD_BIN ?? "../build/bin");
const ENDED = ["succeeded", "failed", "cancelled"];

/** Polls until `check` gives something true, and returns that. */
export async function until(what, check) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await pause(50)) {
    const value = await check();
    if (value) return value;
  }
  assert.fail(`gave up waiting for ${what}`);
}

export class Daemon {
  folder = mkdtempSync(join(tmpdir(), "sweepd-web-"));
  #process;
  #log = "";

  constructor() {
    writeSite(this.folder);
  }

  get running() {
    return this.#process?.exitCode === null && this.#process.signalCode === null;
  }

  /** A restart takes the port of the first start, as a daemon with a fixed address would. */
  async start() {
    const urlFile = join(this.folder, "state/url");
    rmSync(urlFile, { force: true });
    writeConfig(this.folder, PROGRAMS, this.url ? new URL(this.url).host : "127.0.0.1:0");
    const env = { ...process.env, PATH: `${join(this.folder, "bin")}:${process.env.PATH}` };
    this.#process = spawn(
      join(PROGRAMS, "sweepd"),
      ["serve", "--config", join(this.folder, "sweepd.yaml")],
      { env, stdio: ["ignore", "ignore", "pipe"] },
    );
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
    for (const { id, state } of (await this.get("sweeps")).items) {
      // A sweep may end by itself at this moment; the wait below is the check.
      if (!ENDED.includes(state)) await this.post(`sweeps/${id}/cancel`).catch(() => undefined);
      await until(`the attempts of sweep ${id} to end`, async () =>
        (await this.points(id)).every((point) =>
          point.attempts.every((attempt) => ENDED.includes(attempt.state)),
        ),
      );
    }
  }

  async call(method, path, body) {
    const headers = {
      Authorization: `Bearer ${this.token}`,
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
  points = async (sweepId) => (await this.get(`sweeps/${sweepId}/points?limit=1000`)).items;
  submit = async (keys, more = {}) =>
    (await this.post("sweeps", { keys, evals: "none", ...more })).id;
  write = (name, text = "") => writeFileSync(join(this.folder, name), text);

  async finish(id) {
    await until(`sweep ${id} to end`, async () =>
      ENDED.includes((await this.get(`sweeps/${id}`)).state),
    );
    return id;
  }

  run = async (keys, more) => this.finish(await this.submit(keys, more));
}
