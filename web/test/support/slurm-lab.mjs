// A private Slurm cluster with real daemons and fake GPUs.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const SCRIPT = fileURLToPath(new URL("../../../tests/tools/slurm-lab", import.meta.url));

export class SlurmLab {
  folder = mkdtempSync(join(tmpdir(), "lab-"));
  /** Its PATH lacks the stand-ins for Slurm's commands that a test's daemon otherwise has. */
  env = { SLURM_CONF: join(this.folder, "slurm.conf"), PATH: process.env.PATH };

  up() {
    execFileSync(SCRIPT, ["up", this.folder]);
  }

  down() {
    if (existsSync(this.env.SLURM_CONF)) execFileSync(SCRIPT, ["down", this.folder]);
    rmSync(this.folder, { recursive: true, force: true });
  }

  scontrol(...words) {
    execFileSync("scontrol", words, { env: this.env });
  }
}
