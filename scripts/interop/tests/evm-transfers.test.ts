// Transfer plans, run on OpenZeppelin's tokens.

import assert from "node:assert/strict";
import { test } from "node:test";
import { maxUint256 } from "viem";
import { ADMIN, ETHER, account } from "../support/evm/chain.ts";
import { compileTokens } from "../support/evm/tokens.ts";
import { connect } from "../support/evm/wallet.ts";

const { Token, Nft, MultiToken, Receiver } = compileTokens();
const { chain, run } = await connect("/mcp/ekubo", 8453);
const [erc20, erc721, erc1155, receiver] = [await chain.deploy(Token), await chain.deploy(Nft), await chain.deploy(MultiToken), await chain.deploy(Receiver)];
const [sender, first, second] = ["a1", "b1", "b2"].map(account);
const transfer = (...transfers) => run("prepare_transfers", { sender, transfers });
const nft = (token_id, recipient, more = {}) => ({ kind: "erc721", token: erc721.address, token_id, recipient, ...more });

test("one plan moves ether and all three kinds of token", async () => {
  await chain.setBalance(sender, 10n * ETHER);
  await erc20.send(ADMIN, "mint", sender, 1000n);
  for (const id of [0n, maxUint256]) await erc721.send(ADMIN, "mint", sender, id);
  await erc1155.send(ADMIN, "mint", sender, 5n, 40n);

  const { details } = await transfer(
    { kind: "native", recipient: first, amount: ETHER },
    { kind: "erc20", token: erc20.address, recipient: first, amount: 300n },
    nft(0n, first),
    { kind: "erc1155", token: erc1155.address, recipient: second, token_id: 5n, amount: 15n },
    { kind: "native", recipient: second, amount: 2n * ETHER },
    { kind: "erc20", token: erc20.address, recipient: second, amount: 1n },
    nft(maxUint256, second),
  );

  const holdings = (who) => Promise.all([chain.balance(who), erc20.read("balanceOf", who), erc1155.read("balanceOf", who, 5n)]);
  assert.deepEqual(await Promise.all([sender, first, second].map(holdings)), [[7n * ETHER, 699n, 25n], [ETHER, 300n, 0n], [2n * ETHER, 1n, 15n]]);
  assert.deepEqual([await erc721.read("ownerOf", 0n), await erc721.read("ownerOf", maxUint256)], [first, second]);
  assert.equal(details.total_native_value, String(3n * ETHER));
});

test("data reaches the receiving contract", async () => {
  await erc721.send(ADMIN, "mint", sender, 7n);
  await erc1155.send(ADMIN, "mint", sender, 8n, 2n);
  await transfer(
    nft(7n, receiver.address, { data: "0xc0ffee" }),
    { kind: "erc1155", token: erc1155.address, recipient: receiver.address, token_id: 8n, amount: 2n, data: "0xbeef" },
  );
  assert.deepEqual([await receiver.read("dataOf", erc721.address, 7n), await receiver.read("dataOf", erc1155.address, 8n)], ["0xc0ffee", "0xbeef"]);
});

test("an NFT goes to a contract with no receiver hook only when safe is false", async () => {
  await erc721.send(ADMIN, "mint", sender, 9n);
  await assert.rejects(transfer(nft(9n, erc20.address)), /step 1 failed.*revert/);
  await transfer(nft(9n, erc20.address, { safe: false }));
  assert.equal(await erc721.read("ownerOf", 9n), erc20.address);
});
