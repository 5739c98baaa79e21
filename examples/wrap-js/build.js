// Usage: node examples/wrap-js/build.js [OUT], where OUT defaults to wrap-js.wasm.

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { componentize } from "@bytecodealliance/componentize-js";

/** @type {Parameters<typeof componentize>[2] & { witWorld: string }} */
const options = {
  sourcePath: join(import.meta.dirname, "plugin.js"),
  // As text: `witPath` is read through a WASI shim whose current release opens no folder.
  witWorld: await readFile(join(import.meta.dirname, "../../wit/plugin.wit"), "utf8"),
  worldName: "plugin",
  // The host has no wasi:http, so `http` and `fetch-event` must go. This plugin needs none of the others either.
  disableFeatures: ["http", "fetch-event", "stdio", "random", "clocks"],
};
await writeFile(process.argv[2] ?? "wrap-js.wasm", (await componentize(options)).component);
