// The configuration and recipes of the tests' daemons, written as JSON, which is also YAML.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=2</script>';
export const FORMULA = "=1+1";
export const SECRET = "hunter2-not-for-the-dashboard";

const fixedLength = (...arms) => ({
  "fixed-seq-len": [{ isl: 1024, osl: 1024, "search-space": arms }],
});
const onePoint = fixedLength({ tp: 1, "conc-list": [1] });
const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1);

const evalPoint = {
  "fixed-seq-len": [{ isl: 8192, osl: 1024, "search-space": [{ tp: 1, "conc-list": [32] }] }],
};

function recipe(name, runner, scenarios, more = {}) {
  return [
    name,
    {
      image: "test/engine:1",
      model: "test/Model",
      "model-prefix": name.split("-")[0],
      precision: "fp8",
      framework: "vllm",
      runner,
      multinode: false,
      scenarios,
      ...more,
    },
  ];
}

/** As in real recipes, the arms share few of their concurrencies. */
function wideRecipe(number) {
  const concurrencies = upTo(20).map((step) => number * step);
  return recipe(`wide${number}-b300`, "b300", fixedLength({ tp: 1, "conc-list": concurrencies }));
}

const RECIPES = Object.fromEntries([
  recipe(
    "exact-h200",
    "h200",
    fixedLength({ tp: 1, "conc-list": [1, 2, 4] }, { tp: 2, "conc-list": [1, 2] }),
  ),
  recipe("exact-b300", "b300", fixedLength({ tp: 1, "conc-list": [2, 8] })),
  recipe("agentic-b300", "cluster:b300", {
    "agentic-coding": [
      { "search-space": [{ tp: 1, "kv-offloading": "none", "conc-list": [1, 2] }] },
    ],
  }),
  recipe("scored-h200", "h200", evalPoint),
  recipe("wrong-h200", "h200", evalPoint),
  recipe("twin-fp8-h200", "h200", onePoint, { model: "test/Twin-FP8" }),
  recipe("twin-fp4-h200", "h200", onePoint, { model: "test/Twin-FP4", precision: "fp4" }),
  recipe("buried-h200", "h200", onePoint),
  recipe("oom-h200", "h200", fixedLength({ tp: 1, "conc-list": [1, 2, 4] })),
  recipe("flaky-h200", "h200", onePoint),
  recipe("gated-h200", "h200", onePoint),
  recipe("chatty-h200", "h200", onePoint),
  recipe("hostile-h200", "h200", fixedLength({ tp: 1, "conc-list": [1, 2] }), { model: HOSTILE }),
  recipe("unserved-mi355x", "mi355x", onePoint),
  ...upTo(100).map(wideRecipe),
]);

// Figures that a test can work out: the file `speed` scales the throughput of concurrency 2,
// and the variable GAIN that of any. With STUMBLE, the first run has half of it.
const REPORT = `
  speed=100; ((CONC != 2)) || speed=$(cat "$SITE/speed")
  speed=$((speed * \${GAIN:-100} / 100))
  if [[ -n \${STUMBLE:-} ]] && mkdir "$SITE/stumbled"; then speed=$((speed / 2)); fi
  printf '{"model_id": "%s", "max_concurrency": %d, "num_prompts": 1000, "completed": 1000,
    "duration": 1, "total_input_tokens": 10, "total_output_tokens": 10,
    "output_throughput": %d, "total_token_throughput": %d,
    "median_tpot_ms": %d, "median_ttft_ms": %d, "p99_ttft_ms": 900, "median_e2el_ms": 2000}' \\
    "\${REPORTED:-test/Model}" "$CONC" $((CONC * speed)) $((CONC * speed * RATE)) \\
    $((CONC * 10)) $((CONC * 100)) > "$RESULT_FILENAME.json"`;

// A test lets the job go on by writing the files `first` and `second`.
const GATED = `
  for gate in first second; do
    echo "before the $gate gate"
    until [[ -e $SITE/$gate ]]; do sleep 0.1; done
  done`;

// 600,000 lines of 100 bytes, with the agent's prefix. It cuts the middle out of a far longer log.
const LONG_LOG = `
  echo the first line
  yes "$(printf '%090d' 0)" | head -n 400000
  echo a needle
  yes "$(printf '%090d' 0)" | head -n 200000
  echo the last line`;

// The line that decides the failure is pages away from either end of the log.
const BURIED_FAILURE = `
  seq 3000
  echo "torch.OutOfMemoryError: CUDA out of memory."
  seq 1500
  exit 1`;

const HOSTILE_OUTPUT = `
  printf '\\e[31m%s\\e[0m\\n' "$MODEL"
  if ((CONC == 2)); then
    echo "torch.OutOfMemoryError: CUDA out of memory. $MODEL"
    exit 1
  fi
  REPORTED='${FORMULA}'`;

const simulated = (flags, run) => ({
  services: [
    {
      name: "server",
      command: `exec "$SIM" serve --token-ms 2 ${flags}`,
      ready: { path: "/health" },
    },
  ],
  run,
  eval: 'exec "$SIM" eval',
});

const LAUNCHES = {
  "agentic-*": simulated("", 'exec "$SIM" bench --agentic'),
  "scored-*": simulated("", 'exec "$SIM" bench'),
  "wrong-*": { ...simulated("", 'exec "$SIM" bench'), eval: 'exec "$SIM" eval --score 0.6' },
  // Their markers overlap on a chart.
  "twin-fp8-*": { run: "REPORTED=$MODEL" + REPORT },
  "twin-fp4-*": { run: "REPORTED=$MODEL GAIN=97" + REPORT },
  "buried-*": { run: BURIED_FAILURE },
  "oom-*": simulated("--fail oom", 'exec "$SIM" bench'),
  "flaky-*": simulated(
    "$( ((GITHUB_RUN_ATTEMPT > 1)) || echo --crash-after 3)",
    'exec "$SIM" bench --requests $((CONC + 8))',
  ),
  "gated-*": { run: GATED + REPORT },
  "chatty-*": { run: LONG_LOG + REPORT },
  "hostile-*": { run: HOSTILE_OUTPUT + REPORT },
  "*": { run: REPORT },
};

/** `settings` replace those of the same name at the top of the configuration. */
export function writeConfig(folder, programs, listen, settings) {
  const pool = (name, rate) => ({
    runners: [name, `cluster:${name}`],
    exclusive: false,
    "gpu-check": false,
    "min-free-disk": "10MB",
    env: { SIM: join(programs, "sweepd-sim"), SITE: folder, RATE: rate },
  });
  const config = {
    listen,
    repository: "repository",
    "poll-interval": "250ms",
    policy: { backoff: "100ms" },
    clusters: {
      lab: {
        backend: "local",
        secrets: { HF_TOKEN: "secret" },
        pools: { h200: pool("h200", 10), b300: pool("b300", 15) },
      },
      // Only Slurm's nodes can be quarantined. No recipe runs here.
      idle: { backend: "slurm", pools: { gb200: { partition: "main", nodes: 4 } } },
    },
    launches: Object.entries(LAUNCHES).map(([key, launch], index) => ({
      name: `launch-${index}`,
      match: { key },
      ...launch,
    })),
    ...settings,
  };
  writeFileSync(join(folder, "sweepd.yaml"), JSON.stringify(config, null, 2));
}

function git(folder, ...words) {
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const options = { cwd: join(folder, "repository"), env: { PATH: process.env.PATH } };
  execFileSync("git", [...author, ...words], options);
}

export function writeSite(folder) {
  const repository = join(folder, "repository");
  mkdirSync(join(repository, "configs"), { recursive: true });
  writeFileSync(join(repository, "configs/test-master.yaml"), JSON.stringify(RECIPES, null, 2));
  writeFileSync(join(folder, "secret"), SECRET, { mode: 0o600 });
  writeFileSync(join(folder, "speed"), "100");
  // First on the daemon's PATH, so that it never asks a real Slurm.
  mkdirSync(join(folder, "bin"));
  for (const name of ["squeue", "sinfo", "scontrol", "sacct", "sbatch", "scancel"]) {
    writeFileSync(join(folder, "bin", name), "#!/bin/sh\n", { mode: 0o755 });
  }
  writeFileSync(join(folder, "bin", "sinfo"), "#!/bin/sh\necho gpu-07\n");
  git(folder, "init", "-q", "-b", "main");
  git(folder, "add", ".");
  git(folder, "commit", "-qm", "Add recipes");
}

export function commitImage(folder, key, image) {
  const recipes = { ...RECIPES, [key]: { ...RECIPES[key], image } };
  writeFileSync(
    join(folder, "repository/configs/test-master.yaml"),
    JSON.stringify(recipes, null, 2),
  );
  git(folder, "commit", "-qam", "Change an image");
}
