// The official MCP clients list and call tools. Each validates the catalog and the results by its own rules.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { recorded } from "../support/recorded.ts";
import { BINARY, prepare, resolve, serve } from "../support/server.ts";

const [LEGACY, MODERN] = ["2025-11-25", "2026-07-28"];
const IDENTITY = { name: "interop", version: "1" };
const supply = recorded("aave/cases/aave.json", "aave supply USDC on Base");
const CALLS = [
  { name: supply.tool, arguments: supply.arguments },
  { name: supply.tool, arguments: { ...supply.arguments, amount: "1.5" } },
];

const server = await serve();
after(() => server.stop());
const url = new URL("/mcp", server.origin);
const catalog = (await (await server.post("/mcp", "tools/list")).json()).result.tools.map((tool) => tool.name);

async function check(seen, revision) {
  assert.equal(seen.revision, revision);
  assert.ok(catalog.length >= 100, `/mcp has only ${catalog.length} tools`);
  assert.deepEqual(seen.tools, catalog);
  for (const result of seen.results) assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);

  const [prepared, refused] = seen.results;
  assert.ok(!prepared.isError, prepared.content[0].text);
  const plan = await resolve(prepared.structuredContent.execution_plan_reference);
  assert.deepEqual(plan.ordered_steps.map((step) => step.transaction.data.slice(0, 10)), ["0x095ea7b3", "0x617ba037", "0x095ea7b3"]);
  assert.equal(refused.isError, true);
  assert.equal(refused.structuredContent.error.code, "invalid_arguments");
  assert.match(refused.content[0].text, /amount/);
}

async function exercise(t, client, transport) {
  const problems = [];
  client.onerror = (problem) => problems.push(problem);
  t.after(() => client.close());
  await client.connect(transport);
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const results = [];
  for (const call of CALLS) results.push(await client.callTool(call));
  const { resources } = await client.listResources();
  assert.ok((await client.readResource({ uri: resources[0].uri })).contents[0].text);
  assert.ok(client.getInstructions());
  assert.deepEqual(problems, []);
  return { revision: client.getNegotiatedProtocolVersion?.() ?? transport.protocolVersion, tools, results };
}

test("TypeScript SDK 1 over HTTP", async (t) => {
  await check(await exercise(t, new ClientV1(IDENTITY), new TransportV1(url)), LEGACY);
});

for (const [mode, revision] of [["legacy", LEGACY], ["auto", MODERN]]) {
  const client = () => new Client(IDENTITY, { versionNegotiation: { mode } });

  test(`TypeScript SDK 2 over HTTP, in ${revision}`, async (t) => {
    await check(await exercise(t, client(), new StreamableHTTPClientTransport(url)), revision);
  });

  test(`TypeScript SDK 2 over stdio, in ${revision}`, async (t) => {
    const { flags, env } = await prepare();
    const transport = new StdioClientTransport({ command: BINARY, args: ["stdio", ...flags], env, stderr: "ignore" });
    await check(await exercise(t, client(), transport), revision);
  });

  test(`Python SDK over HTTP, in ${revision}`, async () => {
    const script = join(import.meta.dirname, "../support/python_client.py");
    const { stdout } = await promisify(execFile)("python", [script, url.href, mode, JSON.stringify(CALLS)]);
    await check(JSON.parse(stdout), revision);
  });
}
