// Uniswap V2, V3 and V4 from Uniswap's published builds, at the addresses of a deployment.

import { readFileSync } from "node:fs";
import { type Address, maxUint256, zeroAddress } from "viem";
import { ADMIN, type Chain, type Contract, ETHER, account } from "./chain.ts";
import { packageFile, published } from "./packages.ts";

export interface Uniswap {
  /** `low` sorts before Base's wrapped ether, and `high` after it. */
  tokens: { low: Contract; weth: Contract; high: Contract };
  v2: { factory: Contract; router: Contract };
  v3: { manager: Contract; router: Contract };
  v4: { manager: Contract; router: Contract };
  /** Holds every token, and has approved the three routers. */
  trader: Address;
}

export async function deployUniswap(chain: Chain, at: Record<string, Address>): Promise<Uniswap> {
  const token = published("@uniswap/v4-core", "out/mocks/MockERC20.sol/MockERC20.json");
  const low = await chain.deployAt(account("11"), token, "Low", "LOW", 18);
  const high = await chain.deployAt(account("99"), token, "High", "HIGH", 18);
  const weth = await chain.deployAt(at.wrapped_native, published("@uniswap/v2-periphery", "build/WETH9.json"));

  const v2 = {
    factory: await chain.deployAt(at.v2_factory, published("@uniswap/v2-core", "build/UniswapV2Factory.json"), ADMIN),
    router: await chain.deployAt(at.v2_router, published("@uniswap/v2-periphery", "build/UniswapV2Router02.json"), at.v2_factory, weth.address),
  };

  const hardhat = (name: string): string => `artifacts/contracts/${name}.sol/${name}.json`;
  await chain.deployAt(at.v3_factory, published("@uniswap/v3-core", hardhat("UniswapV3Factory")));
  const v3Manager = published("@uniswap/v3-periphery", hardhat("NonfungiblePositionManager"));
  const v3 = {
    manager: await chain.deployAt(at.v3_position_manager, v3Manager, at.v3_factory, weth.address, zeroAddress),
    router: await chain.deploy(published("@uniswap/v3-periphery", hardhat("SwapRouter")), at.v3_factory, weth.address),
  };

  // Permit2 is published only as a hex literal in a test helper.
  const permit2 = readFileSync(packageFile("@uniswap/v4-periphery", "lib/permit2/test/utils/DeployPermit2.sol"), "utf8");
  await chain.rpc("anvil_setCode", at.permit2, `0x${/hex"(\w+)"/.exec(permit2)?.[1]}`);
  await chain.deployAt(at.v4_pool_manager, published("@uniswap/v4-core", "out/PoolManager.sol/PoolManager.json"), ADMIN);
  await chain.deployAt(at.v4_state_view, published("@uniswap/v4-periphery", "foundry-out/StateView.sol/StateView.json"), at.v4_pool_manager);
  const v4Manager = published("@uniswap/v4-periphery", "foundry-out/PositionManager.sol/PositionManager.json");
  const v4 = {
    manager: await chain.deployAt(at.v4_position_manager, v4Manager, at.v4_pool_manager, at.permit2, 300_000, zeroAddress, weth.address),
    router: await chain.deploy(published("@uniswap/v4-core", "out/PoolSwapTest.sol/PoolSwapTest.json"), at.v4_pool_manager),
  };

  const trader = account("77");
  await chain.setBalance(trader, 2000n * ETHER);
  await weth.send({ from: trader, value: 1000n * ETHER }, "deposit");
  for (const minted of [low, high]) await minted.send(ADMIN, "mint", trader, 1000n * ETHER);
  for (const held of [low, weth, high]) {
    for (const { router } of [v2, v3, v4]) await held.send(trader, "approve", router.address, maxUint256);
  }
  return { tokens: { low, weth, high }, v2, v3, v4, trader };
}
