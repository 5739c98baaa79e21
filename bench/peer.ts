// The peer: the official TypeScript SDK in its fastest stateless form, doing plansmith's `prepare_aave_v3_supply`.
// It uses the low-level server, a cached tool list and JSON responses, and appends each plan to a file as plansmith does.
//
// Usage: node peer.ts PORT FIXTURE FOLDER, where FIXTURE has the tool list, the market and a result to take prose from.

import { randomUUID } from "node:crypto";
import { openSync, readFileSync, writeSync } from "node:fs";
import { type IncomingMessage, createServer } from "node:http";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { Server, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import type { CallToolResult, Tool } from "@modelcontextprotocol/server";
import type { Address, Hex } from "viem";
import { encodeFunctionData, getAddress, keccak256, parseAbi } from "viem/utils";
import { z } from "zod";

export interface Fixture {
  tools: Tool[];
  market: { pool: Address; name: string; reserves: { underlying: Address; symbol: string }[] };
  result: Record<string, object>;
  plan: object;
}

const [port, fixtureFile, folder] = process.argv.slice(2);
const fixture: Fixture = JSON.parse(readFileSync(fixtureFile, "utf8"));
const reserves = new Map(fixture.market.reserves.map((reserve) => [reserve.underlying, reserve]));
const segment = openSync(join(folder, "peer.segment"), "a");
const [APPROVE, SUPPLY] = parseAbi(["function approve(address,uint256)", "function supply(address,uint256,address,uint16)"]);

const address = z.string().regex(/^0x[0-9a-fA-F]{40}$/).transform((text) => getAddress(text));
const Supply = z.object({
  chain_id: z.literal("1"),
  sender: address,
  asset: address,
  amount: z.string().regex(/^[1-9][0-9]*$/),
  on_behalf_of: address.optional(),
});

function store(body: Buffer): string {
  const id = randomUUID();
  writeSync(segment, Buffer.concat([Buffer.from(`${id} ${Date.now()} ${body.length} ${crc32(body)}`), body]));
  return `http://127.0.0.1:${port}/artifact/${id}`;
}

function supply(input: unknown): CallToolResult {
  const { chain_id, sender, asset, amount, on_behalf_of = sender } = Supply.parse(input);
  const { pool, name } = fixture.market;
  const reserve = reserves.get(asset);
  if (!reserve) throw new Error("unsupported reserve");
  const approve = (allowance: bigint): Hex => encodeFunctionData({ abi: [APPROVE], args: [pool, allowance] });
  const calls: [string, Address, Hex][] = [
    ["approval", asset, approve(BigInt(amount))],
    ["execution", pool, encodeFunctionData({ abi: [SUPPLY], args: [asset, BigInt(amount), on_behalf_of, 0] })],
    ["allowance_cleanup", asset, approve(0n)],
  ];
  const from = sender.toLowerCase();
  const ordered_steps = calls.map(([kind, to, data], index) => {
    return { step: index + 1, kind, transaction: { chain_id, from, to: to.toLowerCase(), data, value: "0" } };
  });
  const body = Buffer.from(JSON.stringify({ ...fixture.plan, sender: from, ordered_steps }));
  const integrity = { algorithm: "keccak256", value: keccak256(body) };
  const result = {
    ...fixture.result,
    plan_id: keccak256(Buffer.from(JSON.stringify({ schema_version: "1", chain_id, sender: from, ordered_steps }))),
    request: { chain_id, sender, market: name, pool, asset, reserve_symbol: reserve.symbol, amount, on_behalf_of },
    execution_plan_reference: { ...fixture.result.execution_plan_reference, url: store(body), integrity, bytes: body.length },
  };
  return { content: [{ type: "text", text: JSON.stringify(result) }], structuredContent: result };
}

/** The SDK wants a server and a transport for each stateless request. */
async function answer(request: IncomingMessage, body: string): Promise<Response> {
  const server = new Server({ name: "peer", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({ tools: fixture.tools }));
  server.setRequestHandler("tools/call", ({ params }) => supply(params.arguments));
  const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
  await server.connect(transport);
  const headers = request.headers as Record<string, string>;
  return transport.handleRequest(new Request(`http://127.0.0.1${request.url}`, { method: "POST", headers }), { parsedBody: JSON.parse(body) });
}

createServer((request, response) => {
  if (request.method === "GET") return void response.end("ok");
  let body = "";
  request.setEncoding("utf8").on("data", (text: string) => (body += text));
  request.on("end", async () => {
    const reply = await answer(request, body);
    const bytes = Buffer.from(await reply.arrayBuffer());
    response.writeHead(reply.status, { "content-type": "application/json", "content-length": bytes.length }).end(bytes);
  });
}).listen(Number(port), "127.0.0.1");
