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
  else if (wallet && !/^0x[0-9a-f]{40}$/i.test(wallet)) problem = "A wallet is 0x and 40 hex digits.";
  else if (cap && !(/^\d+(\.\d{1,2})?$/.test(cap) && Number(cap) > 0)) problem = "A cap is dollars above zero, such as 250 or 99.50.";

  const path = [form.dataset.origin, "mcp", chosen.length === 1 && slugs, wallet];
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
    await navigator.clipboard.writeText(snippet.textContent ?? "");
    button.textContent = "Copied";
  });
}
form.addEventListener("input", show);
form.addEventListener("submit", (event) => event.preventDefault());
show();
