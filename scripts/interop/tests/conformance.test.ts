// The official conformance suite's server scenarios, in each revision that it covers.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, scratchFolder } from "../support/process.ts";
import { serve } from "../support/server.ts";

/** By reason: a scenario, or `scenario:check` where its other checks must pass. Each must fail or warn, and nothing else may. */
const EXPECTED_FAILURES = {
  "calls a fixture tool": [
    "elicitation-sep1034-defaults",
    "elicitation-sep1330-enums",
    "input-required-result-basic-elicitation",
    "input-required-result-basic-list-roots",
    "input-required-result-basic-sampling",
    "input-required-result-capability-check",
    "input-required-result-ignore-extra-params",
    "input-required-result-missing-input-response",
    "input-required-result-multi-round",
    "input-required-result-multiple-input-requests",
    "input-required-result-request-state",
    "input-required-result-result-type",
    "input-required-result-tampered-state",
    "server-stateless:sep-2575-http-server-no-independent-requests-on-stream",
    "server-stateless:sep-2575-missing-capability-http-400",
    "server-stateless:sep-2575-server-no-log-without-loglevel",
    "server-stateless:sep-2575-server-rejects-undeclared-capability",
    "tools-call-audio",
    "tools-call-elicitation",
    "tools-call-embedded-resource",
    "tools-call-error",
    "tools-call-image",
    "tools-call-mixed-content",
    "tools-call-sampling",
    "tools-call-simple-text",
    "tools-call-with-logging",
    "tools-call-with-progress",
  ],
  "looks for a fixture tool's schema": ["http-custom-header-server-validation", "json-schema-2020-12"],
  "gets a fixture prompt": [
    "input-required-result-non-tool-request",
    "prompts-get-embedded-resource",
    "prompts-get-simple",
    "prompts-get-with-args",
    "prompts-get-with-image",
  ],
  "reads a fixture resource": ["resources-read-binary", "resources-read-text", "resources-templates-read"],
  "subscribes to a fixture resource, and a stateless server offers no subscriptions": ["resources-subscribe", "resources-unsubscribe"],
  "warns that there is no session id, which a stateless server never issues": [
    "server-sse-multiple-streams:server-sse-multiple-streams-session",
    "server-sse-polling:server-sse-polling-session",
  ],
};
/** The suite's checks of the wire format hold even where a fixture is missing. */
const isWireCheck = (id) => id.startsWith("wire-schema");

const expected = Object.values(EXPECTED_FAILURES).flat();
const met = new Set();
const server = await serve();
after(() => server.stop());

async function scenarios(revision) {
  const folder = scratchFolder();
  const flags = ["--url", `${server.origin}/mcp`, "--suite", "all", "--spec-version", revision, "--output-dir", folder];
  const suite = launch("conformance", ["server", ...flags]);
  await once(suite.child, "close");
  const total = Number(suite.output().match(/\((\d+) scenarios?\)/)?.[1]);
  const results = readdirSync(folder).map((run) => ({
    name: run.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ""),
    checks: JSON.parse(readFileSync(join(folder, run, "checks.json"), "utf8")),
  }));
  assert.ok(total > 0 && results.length === total, suite.output());
  return results;
}

for (const revision of ["2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"]) {
  test(`revision ${revision}`, async (t) => {
    const results = await scenarios(revision);
    const unexpected = [];
    let clean = 0;
    for (const { name, checks } of results) {
      const failed = checks.filter(({ status }) => status === "FAILURE" || status === "WARNING");
      if (failed.length === 0) clean += 1;
      for (const { id, errorMessage } of failed) {
        const entry = expected.find((it) => it === name || it === `${name}:${id}`);
        if (entry && !isWireCheck(id)) met.add(entry);
        else unexpected.push(`${name}:${id}: ${errorMessage}`);
      }
    }
    t.diagnostic(`${clean} of ${results.length} scenarios have no failure or warning`);
    assert.deepEqual(unexpected, []);
  });
}

test("every expected failure occurs", () => {
  assert.deepEqual(expected.filter((entry) => !met.has(entry)), []);
});
