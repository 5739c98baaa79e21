// A server, a local chain, and the wallet between them.

import assert from "node:assert/strict";
import { after } from "node:test";
import { type Address, erc20Abi, parseEventLogs } from "viem";
import { type Json, resolve, serve } from "../server.ts";
import { type Chain, GENESIS, startChain } from "./chain.ts";
import { decode } from "./decode.ts";

export interface Wallet {
  chain: Chain;
  /** A tool's result, which must not be a refusal. A bigint is sent as a decimal string. */
  ask(tool: string, args?: object): Promise<Json>;
  /** Like `ask`, for this chain. */
  prepare(tool: string, args: object): Promise<Json>;
  /** Sends each step of a result's plan as a transaction of its own, then checks that no ERC-20 allowance it granted is left. */
  execute(result: Json): Promise<void>;
  /** Prepares and executes. */
  run(tool: string, args: object): Promise<Json>;
  /** The decoded answers to a result's read bundle, by call id. A call that reverts gives `REVERTED`. */
  read(result: Json): Promise<Record<string, Json>>;
}

export const REVERTED: unique symbol = Symbol("reverted");

/** Both processes stop when the file's tests end. */
export async function connect(endpoint: string, chainId: number): Promise<Wallet> {
  const [server, chain] = await Promise.all([serve({ env: { PLANSMITH_FIXED_TIME: String(GENESIS) } }), startChain(chainId)]);
  after(() => Promise.all([server.stop(), chain.stop()]));

  async function ask(tool: string, args: object = {}): Promise<Json> {
    const plain = JSON.parse(JSON.stringify(args, (_, value) => (typeof value === "bigint" ? String(value) : value)));
    const result = await server.call(endpoint, tool, plain);
    assert.equal(result.error, undefined, `${tool}: ${JSON.stringify(result.error)}`);
    return result;
  }

  const prepare = (tool: string, args: object): Promise<Json> => ask(tool, { chain_id: String(chainId), ...args });

  async function execute(result: Json): Promise<void> {
    const plan = await resolve(result.execution_plan_reference);
    assert.equal(plan.chain_id, String(chainId));
    if (plan.ordered_steps.length > 1) assert.deepEqual(plan.required_capabilities, ["atomic_batch"]);
    const logs = [];
    for (const { step, transaction } of plan.ordered_steps) {
      const { chain_id, from, to, data, value } = transaction;
      assert.deepEqual([chain_id, from], [plan.chain_id, plan.sender]);
      const receipt = await chain.send({ from, to, data, value: BigInt(value) }).catch((cause: Error) => {
        throw new Error(`step ${step} failed: ${cause.message}`, { cause });
      });
      logs.push(...receipt.logs);
    }
    for (const { address, args } of parseEventLogs({ abi: erc20Abi, eventName: "Approval", args: { owner: plan.sender as Address }, logs })) {
      const left = await chain.at(address, erc20Abi).read("allowance", args.owner, args.spender);
      assert.equal(left, 0n, `the allowance of ${args.spender} on ${address}`);
    }
  }

  async function run(tool: string, args: object): Promise<Json> {
    const result = await prepare(tool, args);
    await execute(result);
    return result;
  }

  async function read(result: Json): Promise<Record<string, Json>> {
    const { chain_id, from, block_parameter = "latest", calls } = await resolve(result.read_calls_reference);
    assert.equal(chain_id, String(chainId));
    const answers: Record<string, Json> = {};
    for (const { id, to, data, decode: plan } of calls) {
      assert.ok(!(id in answers), `${id} is repeated`);
      answers[id] = await chain.rpc("eth_call", { from, to, data }, block_parameter).then(
        (returned) => decode(plan, returned),
        (problem: Error) => (problem.message.includes("execution reverted") ? REVERTED : Promise.reject(problem)),
      );
    }
    return answers;
  }

  return { chain, ask, prepare, execute, run, read };
}
