// The home page and the review page in headless Chromium. SCREENSHOTS names a folder for pictures of each.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { getAddress, keccak256, toHex, zeroAddress } from "viem";
import { recorded, replay } from "../support/recorded.ts";
import { resolve, serve } from "../support/server.ts";

const WIDTHS = { phone: 320, desktop: 1000 };
const WALLET = "0x9e645e8b3c509fA5f0b6fbA693eB0DB1E4894DA5";
const mint = recorded("uniswap/cases/uniswap.json", "uniswap V3 mint creates the pool and pays native");

const server = await serve({ env: mint.env });
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(() => Promise.all([browser.close(), server.stop()]));
const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });

/** Fails the test on a request to another origin, a CSP violation or a script error. */
async function open(t, url, status = 200) {
  const page = await context.newPage();
  const problems = [];
  await page.route((target) => target.origin !== server.origin, (route) => {
    problems.push(`request to ${route.request().url()}`);
    return route.abort();
  });
  page.on("pageerror", (problem) => problems.push(problem.message));
  await page.addInitScript(`violations = []; addEventListener("securitypolicyviolation", (it) => violations.push(it.violatedDirective))`);
  t.after(async () => {
    problems.push(...(await page.evaluate("violations")));
    await page.close();
    assert.deepEqual(problems, []);
  });
  const response = await page.goto(url);
  assert.equal(response.status(), status);
  const policy = response.headers()["content-security-policy"];
  assert.match(policy, /^default-src 'none';/);
  assert.doesNotMatch(policy, /unsafe|\*/);
  return { page, policy };
}

async function fitsEachWidth(page, name) {
  const unfold = (open) => page.locator("details").evaluateAll((all, open) => all.forEach((it) => (it.open = open)), open);
  for (const [device, width] of Object.entries(WIDTHS)) {
    await page.setViewportSize({ width, height: 700 });
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${device}.png`), fullPage: true });
    await unfold(true);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width, `overflow on a ${device}`);
    await unfold(false);
  }
}

async function fill(page, { protocols = [], wallet = "", cap = "", listed = false }) {
  await page.locator("form").evaluate((form) => form.reset());
  for (const slug of protocols) await page.locator(`[name=protocol][value=${slug}]`).dispatchEvent("click");
  if (listed) await page.getByLabel("Buy only listed tokens").dispatchEvent("click");
  await page.getByLabel("Only this wallet").fill(wallet);
  await page.getByLabel("USD cap").fill(cap);
  await page.locator("form").dispatchEvent("input");
}

test("the home page lists every tool and what may be touched, and other clients get JSON", async (t) => {
  const { page } = await open(t, server.origin);
  const text = await page.locator("main").textContent();
  for (const path of ["/mcp", "/mcp/safe", "/mcp/onedex", "/mcp/cleave"]) {
    const { tools } = (await (await server.post(path, "tools/list")).json()).result;
    assert.deepEqual(tools.map((tool) => tool.name).filter((name) => !text.includes(name)), []);
  }
  assert.match(text, /0xae7ab96520DE3A18E5e111B5EaAb095312D7fE84/);
  assert.match(text, /Open doors/);
  await fitsEachWidth(page, "home");
  assert.match((await fetch(server.origin)).headers.get("content-type"), /^application\/json/);
});

test("the form builds the URL that the server itself prints", async (t) => {
  const { page } = await open(t, server.origin);
  const joined = (await page.locator("form").getAttribute("data-all")).split("+");
  const wallets = [1, 2, 3].map((seed) => keccak256(toHex(seed)).slice(0, 42));
  for (const [choice, path] of [
    [{}, "/mcp"],
    [{ protocols: joined }, "/mcp"],
    [{ protocols: ["safe"] }, "/mcp/safe"],
    [{ protocols: ["sky", "aave"] }, "/mcp?protocols=aave+sky"],
    [{ protocols: ["aave"], wallet: ` ${WALLET} `, cap: "250.00" }, `/mcp/aave/${WALLET}?maxUsd=250`],
    [{ protocols: ["lido", "ekubo"], wallet: WALLET, cap: "099.5", listed: true }, `/mcp/${WALLET}?protocols=ekubo+lido&maxUsd=99.50&listedOnly=1`],
    [{ wallet: WALLET.toLowerCase() }, `/mcp/${WALLET}`],
    ...wallets.map((wallet) => [{ protocols: ["sky"], wallet }, `/mcp/sky/${getAddress(wallet)}`]),
  ]) {
    await fill(page, choice);
    const url = await page.locator("#snippets pre").first().innerText();
    assert.equal(url, server.origin + path);
    const response = await server.post(path, "initialize", { protocolVersion: "2025-11-25" });
    assert.equal(response.status, 200, path);
    const { instructions } = (await response.json()).result;
    if (choice.wallet) assert.ok(instructions.includes(`only ${getAddress(choice.wallet.trim())} may send`), instructions);
    // Only an endpoint that serves part of the catalog states its URL.
    if (!choice.protocols || choice.protocols === joined) continue;
    const printed = instructions.match(/http\S*[^\s.,;:)]/g);
    assert.ok(printed?.includes(url), `${url} is not in: ${instructions}`);
  }
});

test("the form offers nothing to copy for a choice that the server would refuse", async (t) => {
  const { page } = await open(t, server.origin);
  const mistyped = WALLET.replace("fA5", "fa5");
  for (const [choice, message, path] of [
    [{ protocols: ["aave", "safe"] }, /stands alone/, "/mcp?protocols=aave+safe"],
    [{ protocols: ["onedex"], cap: "5" }, /cannot honour/, "/mcp/onedex?maxUsd=5"],
    [{ wallet: "0x1234" }, /40 hex digits/, "/mcp/0x1234"],
    [{ wallet: mistyped }, /checksum/, `/mcp/${mistyped}`],
    [{ wallet: zeroAddress }, /zero address/, `/mcp/${zeroAddress}`],
    [{ cap: "0" }, /above zero/, "/mcp?maxUsd=0"],
    [{ cap: "1,000" }, /above zero/, "/mcp?maxUsd=1,000"],
  ]) {
    await fill(page, choice);
    assert.match(await page.getByRole("alert").textContent(), message);
    assert.equal(await page.locator("#snippets").isVisible(), false);
    assert.equal((await server.post(path, "tools/list")).ok, false, path);
  }
});

test("each button copies its client's set-up, also where there is no clipboard API", async (t) => {
  const { page } = await open(t, server.origin);
  await fill(page, { protocols: ["aave", "sky"], cap: "250" });
  const url = `${server.origin}/mcp?protocols=aave+sky&maxUsd=250`;
  await page.evaluate("void (clipboard = navigator.clipboard)");
  const copy = async (index) => {
    await page.getByRole("button").nth(index).click();
    await page.getByRole("button").nth(index).getByText("Copied").waitFor({ timeout: 10_000 });
    return page.evaluate("clipboard.readText()");
  };
  assert.equal(await copy(1), `claude mcp add --transport http plans '${url}'`);
  assert.deepEqual(JSON.parse(await copy(2)), { mcpServers: { plans: { url } } });
  assert.deepEqual(JSON.parse(await copy(3)), { servers: { plans: { type: "http", url } } });
  // As on a page served by plain HTTP from another machine.
  await page.evaluate("delete Navigator.prototype.clipboard");
  assert.equal(await copy(0), url);
});

async function review(t, name, call, reference = (result) => result.execution_plan_reference) {
  const link = reference(await replay(server, call));
  const { page, policy } = await open(t, link.url);
  assert.doesNotMatch(policy, /script-src/);
  assert.equal(await page.locator("script").count(), 0);
  await fitsEachWidth(page, name);
  const body = await resolve(link);
  assert.deepEqual(JSON.parse(await page.locator("details pre").textContent()), body);
  const text = await page.locator("main").innerText();
  for (const { transaction } of body.ordered_steps ?? []) assert.ok(text.includes(getAddress(transaction.to)), transaction.to);
  const gaps = await page.locator("section:has(h2)").innerText();
  assert.match(gaps, /amounts, prices and ids/);
  const steps = (await page.locator("h3").allInnerTexts()).filter((heading) => /^\d/.test(heading));
  return { text, steps, gaps, paid: await page.locator("dt:text('Who is paid') + dd").allInnerTexts().then(String) };
}

test("a three-step plan shows its steps, amounts and payee", async (t) => {
  const { text, steps, paid } = await review(t, "supply", recorded("aave/cases/aave.json", "aave supply USDC on Base"));
  assert.deepEqual(steps, ["1. approve", "2. supply", "3. approve"]);
  assert.match(text, /amount\s+1000000000\n/);
  assert.match(text, /approves 1000000000 of .*, then closed/);
  assert.match(text, new RegExp(`onBehalfOf\\s+${WALLET} the sender`));
  assert.equal(paid, `${WALLET} the sender`);
});

test("a multicall shows its inner calls and its native value", async (t) => {
  const { text, steps } = await review(t, "multicall", mint);
  assert.match(steps.join(), /\d\. multicall,\d\.1\. createAndInitializePoolIfNecessary,\d\.2\. mint,\d\.3\. refundETH/);
  assert.match(text, /Native coin sent\s+\d+ wei/);
});

test("a swap shows a payee who is not the sender, and that its calldata was not read", async (t) => {
  const swap = recorded("ekubo/cases/ekubo-swaps.json", "exact input of an ERC-20 over three splits to another recipient");
  const { text, gaps, paid } = await review(t, "swap", swap, (result) => result.quotes[0].execution.execution_plan_reference);
  assert.equal(paid, `${swap.arguments.recipient} not the sender`);
  assert.match(gaps, /calldata to /);
  assert.match(text, /left open[^]*2\. A call that is not decoded/);
});

test("a signature request shows the message", async (t) => {
  const call = recorded("safe/cases/safe.json", "safe transaction signature for a native transfer");
  const reference = (result) => Object.values(result).find((member) => member?.artifact_type === "typed_data_signature_request");
  const { text } = await review(t, "signature", call, reference);
  assert.match(text, /^Signature request/);
  assert.match(text, /Signer[^]*Message[^]*SafeTx/);
  assert.ok(text.includes(getAddress(call.arguments.safe)));
});

test("an expired link is a page for a person and an error for a wallet", async (t) => {
  const url = `${server.origin}/artifact/${crypto.randomUUID()}`;
  const { page } = await open(t, url, 404);
  assert.equal(await page.locator("h1").innerText(), "This link has expired");
  assert.equal((await (await fetch(url)).json()).error.code, "artifact_not_found_or_expired");
});
