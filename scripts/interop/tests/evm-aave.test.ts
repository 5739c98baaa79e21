// Aave plans, run on Aave's own Pool.

import assert from "node:assert/strict";
import { test } from "node:test";
import { maxUint256 } from "viem";
import { aaveContract, deployMarket } from "../support/evm/aave.ts";
import { ADMIN, account } from "../support/evm/chain.ts";
import { compileTokens } from "../support/evm/tokens.ts";
import { connect } from "../support/evm/wallet.ts";

const DOLLAR = 1_000_000n;
const { ZeroFirstToken } = compileTokens();
const { chain, prepare, run } = await connect("/mcp/aave", 1);
const market = (await prepare("get_aave_v3_markets", {})).markets.find((candidate) => candidate.default);
const underlying = (symbol) => market.reserves.find((reserve) => reserve.symbol === symbol).underlying;
const { pool, configurator, list } = await deployMarket(chain, market.pool);

const usdc = await chain.deployAt(underlying("USDC"), aaveContract("mocks/tokens/MintableERC20"), "USD Coin", "USDC", 6);
const { aToken, debtToken } = await list(usdc.address);
const act = (action, sender, args) => run(`prepare_aave_v3_${action}`, { sender, asset: usdc.address, ...args });
const position = (who) => Promise.all([usdc, aToken, debtToken].map((token) => token.read("balanceOf", who)));
const collateral = async (who) => (await pool.read("getUserAccountData", who))[0];

async function funded(byte) {
  await usdc.send(ADMIN, "mint", account(byte), 2000n * DOLLAR);
  return account(byte);
}

test("a position goes from supply, through debt, to full withdrawal", async () => {
  const user = await funded("a1");
  await act("supply", await funded("a0"), { amount: 2000n * DOLLAR });
  await act("supply", user, { amount: 1000n * DOLLAR });
  assert.deepEqual(await position(user), [1000n * DOLLAR, 1000n * DOLLAR, 0n]);

  await act("withdraw", user, { amount: 100n * DOLLAR });
  assert.deepEqual(await position(user), [1100n * DOLLAR, 900n * DOLLAR, 0n]);

  await act("collateral", user, { use_as_collateral: false });
  assert.equal(await collateral(user), 0n);
  await assert.rejects(act("borrow", user, { amount: DOLLAR }), /step 1 failed.*revert/);
  await act("collateral", user, { use_as_collateral: true });
  assert.equal(await collateral(user), 900n * 10n ** 8n);

  await act("borrow", user, { amount: 400n * DOLLAR });
  assert.deepEqual(await position(user), [1500n * DOLLAR, 900n * DOLLAR, 400n * DOLLAR]);

  // Each block adds a few millionths of a dollar of interest.
  const dollars = async () => (await position(user)).map((units) => Math.round(Number(units) / 1e4) / 100);
  await act("repay", user, { amount: 100n * DOLLAR });
  assert.deepEqual(await dollars(), [1400, 900, 300]);
  await act("repay", user, { amount: 50n * DOLLAR, funding_source: "a_token" });
  assert.deepEqual(await dollars(), [1400, 850, 250]);

  await chain.rpc("evm_setNextBlockTimestamp", Number((await chain.rpc("eth_getBlockByNumber", "latest", false)).timestamp) + 365 * 86_400);
  await chain.rpc("evm_mine");
  const [cash, supplied, owed] = await dollars();
  assert.ok(supplied > 850 && owed > 260, "a year's interest accrued on both sides");

  await act("repay", user, { amount: maxUint256 });
  assert.equal(await usdc.read("allowance", user, pool.address), 0n);
  await act("withdraw", user, { amount: maxUint256 });
  assert.deepEqual((await position(user)).slice(1), [0n, 0n]);
  assert.ok(Math.abs((await dollars())[0] - (cash + supplied - owed)) < 0.03);
});

test("supply, borrow, repay and withdraw act for the account that they name", async () => {
  const [agent, owner, payee] = [await funded("b1"), account("b2"), account("b3")];
  const dollars = async (who) => (await position(who)).map((units) => Math.round(Number(units) / 1e6));
  await act("supply", agent, { amount: 1000n * DOLLAR, on_behalf_of: owner });
  await debtToken.send(owner, "approveDelegation", agent, 200n * DOLLAR);
  await act("borrow", agent, { amount: 200n * DOLLAR, on_behalf_of: owner });
  assert.deepEqual([await dollars(agent), await dollars(owner)], [[1200, 0, 0], [0, 1000, 200]]);

  // More than the debt, so that the Pool leaves an allowance for the plan to remove.
  await act("repay", agent, { amount: 300n * DOLLAR, on_behalf_of: owner });
  assert.equal(await usdc.read("allowance", agent, pool.address), 0n);
  await act("withdraw", owner, { amount: maxUint256, recipient: payee });
  assert.deepEqual([await dollars(agent), await position(owner), await dollars(payee)], [[1000, 0, 0], [0n, 0n, 0n], [1000, 0, 0]]);
});

test("an account enters and leaves an eMode category", async () => {
  const sender = account("c1");
  await configurator.send(ADMIN, "setEModeCategory", 7, 9000, 9300, 10100, account("00"), "stable");
  for (const category_id of [7, 0]) {
    await run("prepare_aave_v3_emode", { sender, category_id });
    assert.equal(await pool.read("getUserEMode", sender), BigInt(category_id));
  }
});

test("USDT is supplied over a standing allowance", async () => {
  const sender = account("d1");
  const usdt = await chain.deployAt(underlying("USDT"), ZeroFirstToken);
  const reserve = await list(usdt.address);
  await usdt.send(ADMIN, "mint", sender, 10n * DOLLAR);
  await usdt.send(sender, "approve", pool.address, 1n);
  await assert.rejects(usdt.send(sender, "approve", pool.address, 2n), /approve zero first/);
  await act("supply", sender, { asset: usdt.address, amount: 10n * DOLLAR });
  assert.deepEqual([await reserve.aToken.read("balanceOf", sender), await usdt.read("allowance", sender, pool.address)], [10n * DOLLAR, 0n]);
});
