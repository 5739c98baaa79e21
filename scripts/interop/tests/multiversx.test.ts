// The official MultiversX SDK reads, signs and verifies a transaction that the OneDex plugin built.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Account, Transaction, TransactionComputer, UserSecretKey, UserVerifier } from "@multiversx/sdk-core";
import { recorded, replay } from "../support/recorded.ts";
import { serve } from "../support/server.ts";

test("sdk-core accepts a built swap and signs it with a throwaway key", async (t) => {
  const account = new Account(UserSecretKey.generate());
  const sender = account.address.toBech32();
  const original = recorded("onedex/cases/onedex.json", "build EGLD to ONE");
  const call = JSON.parse(JSON.stringify(original).replaceAll(original.arguments.sender, sender));
  const server = await serve();
  t.after(() => server.stop());
  const built = await replay(server, call);

  const transaction = Transaction.newFromPlainObject(built.transaction);
  assert.equal(transaction.sender.toBech32(), sender);
  assert.equal(transaction.receiver.toBech32(), built.route.contract);
  assert.deepEqual([transaction.nonce, transaction.value], [42n, 10n ** 18n]);
  assert.equal(Buffer.from(transaction.data).toString(), built.dataDecoded);

  // What is signed is what was built, with no field added, dropped or changed. Zero options are never serialised.
  const computer = new TransactionComputer();
  const signed = JSON.parse(Buffer.from(computer.computeBytesForSigning(transaction)).toString());
  assert.deepEqual({ options: 0, ...signed }, built.transaction);

  transaction.signature = await account.signTransaction(transaction);
  const verifier = UserVerifier.fromAddress(transaction.sender);
  const verifies = () => verifier.verify(computer.computeBytesForVerifying(transaction), transaction.signature);
  assert.equal(await verifies(), true);
  transaction.value += 1n;
  assert.equal(await verifies(), false);
});
