// A read bundle's `function_result` decode plan, applied by a wallet's rules.

import assert from "node:assert/strict";
import { type AbiFunction, type AbiParameter, type Hex, decodeAbiParameters, encodeAbiParameters, toFunctionSignature } from "viem";
import type { Json } from "../server.ts";

function shapeList(parameters: readonly AbiParameter[], values: Json): Json {
  const shaped = parameters.map((parameter, index) => shape(parameter, Array.isArray(values) ? values[index] : values[parameter.name ?? ""]));
  const names = parameters.map(({ name }) => name);
  const named = names.length > 0 && names.every(Boolean) && new Set(names).size === names.length;
  return named ? Object.fromEntries(names.map((name, index) => [name, shaped[index]])) : shaped;
}

function shape(parameter: AbiParameter, value: Json): Json {
  const itemType = /^(.*)\[\d*\]$/.exec(parameter.type)?.[1];
  if (itemType) return value.map((item: Json) => shape({ ...parameter, type: itemType }, item));
  if ("components" in parameter) return shapeList(parameter.components, value);
  return /^u?int/.test(parameter.type) ? String(value) : value;
}

/** Integers become decimal strings, a lone output loses its name, and named lists become objects. */
export function decode(plan: Json, data: Hex): Json {
  assert.deepEqual([plan.kind, plan.semantic_codecs], ["function_result", undefined], "no other decode plan is implemented here");
  const matches = (plan.abi as AbiFunction[]).filter(
    (entry) => entry.type === "function" && [entry.name, toFunctionSignature(entry)].includes(plan.function_name),
  );
  assert.equal(matches.length, 1, `functions named ${plan.function_name}`);
  const { outputs } = matches[0];
  const values = outputs.length > 0 ? decodeAbiParameters(outputs, data) : [];
  assert.equal(encodeAbiParameters(outputs, values), data, `the outputs of ${plan.function_name} must account for every byte`);
  return outputs.length === 1 ? shape(outputs[0], values[0]) : shapeList(outputs, values);
}
