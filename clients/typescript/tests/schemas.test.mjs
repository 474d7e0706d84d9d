import assert from "node:assert/strict";
import { test } from "node:test";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { tool, withJsonSchema } from "yoi-client";
import * as z from "zod";
import * as mini from "zod/mini";
import { calls, hang, setUp } from "./support.mjs";

const says = (value) => ({ text: JSON.stringify(value) });
const lucky = async (port) => port !== 13;
const valibot = v.objectAsync({
  port: v.pipeAsync(v.number(), v.checkAsync(lucky, "is unlucky")),
  tags: v.pipe(v.string(), v.transform((text) => text.split(","))),
});
const small = mini.object({
  port: mini.number().check(mini.refine(lucky, "is unlucky")),
  tags: mini.pipe(mini.string(), mini.transform((text) => text.split(","))),
});
const schemas = {
  zod: z.object({ port: z.number().refine(lucky, "is unlucky"), tags: z.string().transform((text) => text.split(",")) }),
  valibot,
  "a schema with its JSON": withJsonSchema(small, mini.toJSONSchema(small, { io: "input" })),
};
const [mistyped, unlucky, good] = ["80", 13, 80].map((port) => ({ port, tags: "a,b" }));
const parsed = { port: 80, tags: ["a", "b"] };

for (const [name, schema] of Object.entries(schemas)) {
  test(`${name} checks and parses an answer and a tool's input`, async (t) => {
    const uses = [{ port: [], tags: "" }, unlucky, good].map((input) => calls("serve", input));
    const { open } = await setUp(t, says(mistyped), says(good), says(unlucky), says(good), ...uses, { text: "Done." });
    const got = [];
    const { session } = await open({}, { tools: [tool((input) => got.push(input), { name: "serve", inputSchema: schema })] });

    const { output, calls: made } = await session.send("Go.", { responseFormat: schema }).result;
    assert.deepEqual([output, made.length], [parsed, 2]);
    await assert.rejects(session.send("Go.", { responseFormat: schema }).result, { kind: "invalid_output", message: /port: is unlucky/ });
    assert.deepEqual((await session.send("Go.", { responseFormat: { type: "json_schema", schema } }).result).output, parsed);

    const turn = session.send("Serve.");
    await turn.result;
    assert.match(turn.view.blocks[0].tool.content[0].text, /port must be number/);
    assert.match(turn.view.blocks[1].tool.content[0].text, /port: is unlucky/);
    assert.deepEqual(got, [parsed]);
  });
}

test("a pattern that the server cannot check is checked by its schema", async (t) => {
  const { open } = await setUp(t, says({ host: "a.example", face: "🗻" }), says({ host: "not a host", face: "🗻" }));
  const { session } = await open();
  const responseFormat = z.object({ host: z.hostname(), face: z.emoji() });
  assert.equal((await session.send("Go.", { responseFormat }).result).output.host, "a.example");
  await assert.rejects(session.send("Go.", { responseFormat }).result, { kind: "invalid_output", message: /host: / });
});

test("a cancelled turn has no output", async (t) => {
  const { session } = await (await setUp(t, hang)).open();
  const turn = session.send("Go.", { responseFormat: schemas.zod });
  for await (const text of turn.text()) if (text) break;
  const result = await turn.result;
  assert.deepEqual([result.stopReason, "output" in result], ["cancelled", false]);
});

test("a JSON Schema that a library wrote is sent as it is", async () => {
  const inputSchema = z.toJSONSchema(schemas.zod, { io: "input" });
  const plain = tool((input) => input.tags, { inputSchema });
  assert.equal(plain.inputSchema, inputSchema);
  assert.deepEqual(await plain.run(good, {}), { content: "a,b" });
  const wrapped = tool(() => "", { inputSchema: toStandardJsonSchema(v.object({ a: v.string() })) });
  assert.deepEqual(wrapped.inputSchema.required, ["a"]);
});

test("a schema is never sent as the object that it is", async (t) => {
  const { client, session } = await (await setUp(t)).open();
  assert.throws(() => session.send("Go.", { responseFormat: small }), /zod schema cannot write.*withJsonSchema/);
  const responseFormat = { type: "json_schema", schema: schemas.zod };
  await assert.rejects(client.request("session/send", { sessionId: session.id, content: "Go.", responseFormat }), /only a JSON Schema/);
  await assert.rejects(session.configure({ tools: [{ name: "a", inputSchema: schemas.zod, run: () => ({}) }] }), /only a JSON Schema/);
});

test("a library's schema inside a plain object is refused", async (t) => {
  const { client, session } = await (await setUp(t)).open();
  for (const schema of [{ n: z.number() }, { type: "object", properties: { n: v.number() } }]) {
    assert.throws(() => tool(() => "", { inputSchema: schema }), /wrap them/);
    await assert.rejects(async () => session.send("Go.", { responseFormat: { type: "json_schema", schema } }).result, TypeError);
  }
  await assert.rejects(client.request("session/send", { sessionId: session.id, content: "Go.", responseFormat: schemas.zod }), /only a JSON Schema/);
});

test("a retry can name its turn", async (t) => {
  const { session } = await (await setUp(t, { error: { status: 400, message: "No." } }, says(good))).open();
  const failed = session.send("Go.");
  await assert.rejects(failed.result);
  await assert.rejects(session.send("").result);
  await assert.rejects(session.retry().result, /send it again/);
  assert.deepEqual((await session.retry({ retries: failed.view.id, responseFormat: schemas.zod }).result).output, parsed);
});
