// Compiles Tokens.sol: OpenZeppelin publishes its tokens and vault as abstract contracts, with no bytecode.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, posix } from "node:path";
import type { Json } from "../server.ts";
import { type Compiled, packageFile } from "./packages.ts";

type Name = "Token" | "ZeroFirstToken" | "Vault" | "Nft" | "MultiToken" | "Receiver";

const MAIN = "Tokens.sol";

function sources(): Record<string, { content: string }> {
  const found = new Map([[MAIN, { content: readFileSync(join(import.meta.dirname, MAIN), "utf8") }]]);
  for (const [importer, { content }] of found) {
    for (const [, relative] of content.matchAll(/^import .*"(.+)";/gm)) {
      const path = posix.join(posix.dirname(importer), relative);
      if (!found.has(path)) found.set(path, { content: readFileSync(packageFile("@openzeppelin/contracts", path), "utf8") });
    }
  }
  return Object.fromEntries(found);
}

export function compileTokens(): Record<Name, Compiled> {
  const solc = createRequire(import.meta.url)(packageFile("solc", "soljson.js"));
  const compile = solc.cwrap("solidity_compile", "string", ["string", "number", "number"]);
  const settings = { evmVersion: "cancun", outputSelection: { [MAIN]: { "*": ["abi", "evm.bytecode.object"] } } };
  const { errors = [], contracts } = JSON.parse(compile(JSON.stringify({ language: "Solidity", sources: sources(), settings }), 0, 0));
  assert.deepEqual(errors, []);
  const compiled = Object.entries<Json>(contracts[MAIN]).map(([name, { abi, evm }]) => [name, { abi, bytecode: `0x${evm.bytecode.object}` }]);
  return Object.fromEntries(compiled);
}
