// Replays a call from a bundled plugin's case file against a running server.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./process.ts";
import type { Json, Server } from "./server.ts";
import type { Canned } from "./upstream.ts";

export interface Recorded {
  protocol: string;
  tool: string;
  arguments: Json;
  upstream?: Canned[];
  env?: Record<string, string>;
}

/** `file` is under `plugins`. */
export function recorded(file: string, name: string): Recorded {
  const found = JSON.parse(readFileSync(join(ROOT, "plugins", file), "utf8")).find((it: Json) => it.name === name);
  assert.ok(found, `${file} has no case "${name}"`);
  return found;
}

export async function replay(server: Server, call: Recorded): Promise<Json> {
  server.upstream.replies = call.upstream ?? [];
  const result = await server.call(`/mcp/${call.protocol}`, call.tool, call.arguments);
  assert.equal(result.error, undefined, JSON.stringify(result));
  return result;
}
