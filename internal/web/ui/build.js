// Bundles src/ into ../dist/, which is committed and embedded in the binary.
import { readFile, rm } from "node:fs/promises";
import { build } from "esbuild";

const licence = await readFile("node_modules/preact/LICENSE", "utf8");
await rm("../dist", { recursive: true, force: true });
await build({
  entryPoints: [{ in: "src/main.tsx", out: "app" }, { in: "src/styles/app.css", out: "app" }, "src/index.html", "src/icon.svg"],
  outdir: "../dist",
  entryNames: "[name]",
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox121", "safari17.5"],
  banner: { js: `/*! This file includes Preact.\n\n${licence}*/` },
});
