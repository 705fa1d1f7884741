// Writes the three files that the daemon embeds, index.html, app.js and app.css, to a folder.
import { copyFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

if (process.argv.length !== 3) {
  console.error("usage: node build.mjs OUTDIR");
  process.exit(2);
}
const here = fileURLToPath(new URL(".", import.meta.url));
const outdir = resolve(process.argv[2]);

await build({
  absWorkingDir: here,
  entryPoints: { app: "src/main.tsx" },
  outdir,
  bundle: true,
  minify: true,
  target: "es2022",
  logLevel: "warning",
});
await copyFile(join(here, "index.html"), join(outdir, "index.html"));
