import assert from "node:assert/strict";
import { test } from "node:test";
import written from "../../../resource/testdata/bytes.json";
import { amount } from "../src/format";

test("memory is written as reasons and commands write it", () => {
  for (const [text, bytes] of Object.entries(written)) assert.equal(amount("memory", bytes), text);
});
