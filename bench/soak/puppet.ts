// The host's misbehaving test plugin, with a manifest for the soak.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ROOT } from "../../scripts/interop/support/process.ts";
import { toolCall } from "./connection.ts";

const TARGET = join(ROOT, "target/plugins");
const BUILT = join(TARGET, "wasm32-wasip2/plugin/plansmith_puppet.wasm");
const MANIFEST_BYTES = 8192;

export const script = (what: unknown): string => toolCall("puppet_do", { script: JSON.stringify(what) });

/** Puts this version in a plugin folder, building the component first if need be. */
export async function dropPuppet(folder: string, version: number): Promise<void> {
  if (!existsSync(BUILT)) {
    const args = ["build", "--locked", "-p", "plansmith-puppet", "--profile", "plugin", "--target", "wasm32-wasip2", "--target-dir", TARGET];
    execFileSync("cargo", args, { cwd: ROOT, stdio: "inherit", env: { ...process.env, CARGO_ENCODED_RUSTFLAGS: "" } });
  }
  const input_schema = { type: "object", properties: { script: { type: "string" } } };
  const output_schema = { type: "object", properties: {} };
  const tools = [{ name: "puppet_do", title: "Do", description: "Runs the script.", cost: 1, input_schema, output_schema }];
  const manifest = {
    manifest_version: 1,
    name: "puppet",
    version: `${version}`,
    protocols: [{ slug: "puppet", title: "Puppet", description: "For the soak.", tools }],
    // The name is never resolved: the config points it at a mock.
    permissions: { upstreams: [{ name: "api", base_url: "https://api.example.org" }] },
  };
  const wasm = await readFile(BUILT);
  const space = wasm.indexOf("~".repeat(MANIFEST_BYTES));
  assert.ok(space >= 0, "the puppet has no space for a manifest");
  wasm.write(JSON.stringify(manifest).padEnd(MANIFEST_BYTES), space);
  await writeFile(join(folder, ".next"), wasm);
  await rename(join(folder, ".next"), join(folder, "puppet.wasm"));
}
