// Builds the canonical URL from the form on the home page.

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

const form = /** @type {HTMLFormElement} */ (byId("connect"));

/** @param {string} name @returns {HTMLInputElement} */
function field(name) {
  return /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
}

/** Keccak-256 of ASCII text under 136 bytes, which browsers lack. @param {string} text @returns {string} hex */
function keccak(text) {
  /** @type {(lane: bigint, by: number) => bigint} */
  const rotate = (lane, by) => (lane << BigInt(by % 64)) | (lane >> BigInt(64 - (by % 64)));
  const lanes = new BigUint64Array(25);
  const bytes = new Uint8Array(lanes.buffer);
  bytes.set(new TextEncoder().encode(`${text}\x01`));
  bytes[135] |= 0x80;
  for (let round = 0, feedback = 1; round < 24; round++) {
    const parity = lanes.slice(0, 5).map((lane, x) => lane ^ lanes[x + 5] ^ lanes[x + 10] ^ lanes[x + 15] ^ lanes[x + 20]);
    const mixed = lanes.map((lane, at) => lane ^ parity[(at + 4) % 5] ^ rotate(parity[(at + 1) % 5], 1));
    const moved = mixed.slice();
    for (let step = 1, x = 1, y = 0; step <= 24; step++) {
      const lane = mixed[x + 5 * y];
      [x, y] = [y, (2 * x + 3 * y) % 5];
      moved[x + 5 * y] = rotate(lane, (step * (step + 1)) / 2);
    }
    /** @type {(at: number, by: number) => bigint} */
    const along = (at, by) => moved[at - (at % 5) + ((at + by) % 5)];
    lanes.set(moved.map((lane, at) => lane ^ (~along(at, 1) & along(at, 2))));
    for (let bit = 0; bit < 7; bit++) {
      if (feedback & 1) lanes[0] ^= 1n << BigInt(2 ** bit - 1);
      feedback = (feedback << 1) ^ (feedback & 0x80 ? 0x171 : 0);
    }
  }
  return Array.from(bytes.slice(0, 32), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** The EIP-55 spelling, which is the one that the server prints. @param {string} address @returns {string} */
function checksummed(address) {
  const hex = address.slice(2).toLowerCase();
  const hash = keccak(hex);
  return `0x${hex.replace(/[a-f]/g, (letter, at) => (hash[at] >= "8" ? letter.toUpperCase() : letter))}`;
}

/** @param {string} wallet @returns {string} */
function walletProblem(wallet) {
  if (!/^0x[0-9a-fA-F]{40}$/.test(wallet)) return "A wallet is 0x and 40 hex digits.";
  if (BigInt(wallet) === 0n) return "The zero address is not a wallet.";
  const mixedCase = /[a-f]/.test(wallet) && /[A-F]/.test(wallet);
  return mixedCase && wallet !== checksummed(wallet) ? "This wallet fails its checksum: look for a typing error." : "";
}

/** @returns {{url: string, problem: string}} */
function build() {
  const chosen = [.../** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[name=protocol]:checked"))];
  const slugs = chosen.map((box) => box.value).join("+");
  const wallet = field("wallet").value.trim();
  const cap = field("cap").value.trim();
  const listed = field("listed").checked;
  const alone = chosen.find((box) => box.hasAttribute("data-alone"));
  const unlimited = chosen.find((box) => box.hasAttribute("data-no-limits"));

  let problem = "";
  if (alone && chosen.length > 1) problem = `${alone.value} stands alone: give it a URL of its own.`;
  else if (unlimited && (wallet || cap || listed)) problem = `${unlimited.value} cannot honour a wallet or a cap.`;
  else if (cap && !(/^\d{1,12}(\.\d{1,2})?$/.test(cap) && Number(cap) > 0)) problem = "A cap is dollars above zero, such as 250 or 99.50.";
  else if (wallet) problem = walletProblem(wallet);
  if (problem) return { url: "", problem };

  const path = [form.dataset.origin, "mcp", chosen.length === 1 && slugs, wallet && checksummed(wallet)];
  const query = [
    chosen.length > 1 && slugs !== form.dataset.all && `protocols=${slugs}`,
    cap && `maxUsd=${Number(cap).toFixed(2).replace(/\.00$/, "")}`,
    listed && "listedOnly=1",
  ].filter(Boolean);
  return { url: path.filter(Boolean).join("/") + (query.length ? `?${query.join("&")}` : ""), problem };
}

/** @returns {void} */
function show() {
  const { url, problem } = build();
  byId("problem").textContent = problem;
  // A URL without the limit that was typed must not be there to copy.
  byId("snippets").hidden = problem !== "";
  for (const snippet of form.querySelectorAll("pre")) {
    snippet.textContent = (snippet.dataset.template ?? "").replace("{url}", () => url);
  }
  for (const button of form.querySelectorAll("button")) button.textContent = "Copy";
}

for (const button of form.querySelectorAll("button")) {
  button.addEventListener("click", async () => {
    const snippet = /** @type {HTMLElement} */ (button.parentElement?.nextElementSibling);
    getSelection()?.selectAllChildren(snippet);
    try {
      await navigator.clipboard.writeText(snippet.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // A page served by plain HTTP from another machine has no clipboard API.
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it by hand";
    }
  });
}
form.addEventListener("input", show);
form.addEventListener("submit", (event) => event.preventDefault());
show();
