// Every command's help, and the shell completions.

import assert from "node:assert/strict";
import { test } from "node:test";
import { finish } from "../support/plugins.ts";
import { BINARY } from "../support/server.ts";

/** The help of a command and of all below it. */
async function helpPages(path = []) {
  const text = await finish(BINARY, [...path, "--help"]);
  const names = text.match(/^Commands:\n(.*?)\n\n/ms)?.[1].match(/(?<=^ {2})\w+/gm) ?? [];
  const pages = [{ path, text }];
  for (const name of names.filter((name) => name !== "help")) pages.push(...(await helpPages([...path, name])));
  return pages;
}
const pages = await helpPages();

test("every command has an example of itself", () => {
  assert.ok(pages.some(({ path }) => path.join(" ") === "plugin approve"));
  const lacking = pages.filter(({ path, text }) => !text.split(/^Examples?:$/m)[1]?.includes(["plansmith", ...path].join(" ")));
  assert.deepEqual(lacking.map(({ path }) => path.join(" ")), []);
});

test("every example's flags exist", () => {
  for (const { text } of pages) {
    for (const [command] of text.split(/^Examples?:$/m).at(-1).matchAll(/(?<=plansmith )[^&\n]+/g)) {
      const page = pages.findLast(({ path }) => command.startsWith(path.join(" ")));
      for (const flag of command.match(/--[a-z-]+/g) ?? []) assert.match(page.text, new RegExp(`^ +(-\\w, )?${flag}\\b`, "m"), command);
    }
  }
});

test("bash completes a subcommand, and the other shells' scripts name it", async () => {
  const script = 'eval "$("$0" completions bash)"; COMP_WORDS=(plansmith plugin app) COMP_CWORD=2; _plansmith plansmith app plugin; echo "${COMPREPLY[@]}"';
  assert.equal(await finish("bash", ["-c", script, BINARY]), "approve\n");
  for (const shell of ["zsh", "fish", "elvish", "powershell"]) assert.match(await finish(BINARY, ["completions", shell]), /approve/);
});
