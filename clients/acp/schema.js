// Holds the agent's messages to the official schema. Its top level lets nearly anything pass as an extension,
// so each message is checked against the type of its method too.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";

const path = new URL("node_modules/@agentclientprotocol/sdk/schema/v1/schema.json", import.meta.url);
const schema = JSON.parse(readFileSync(path));
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, "acp");

function typeOf(method, suffix) {
  const found = Object.entries(schema.$defs).find(([name, type]) => type["x-method"] === method && suffix.test(name));
  assert(found, `the schema has no ${method}`);
  return `acp#/$defs/${found[0]}`;
}

function conform(type, value) {
  assert(ajv.validate(type, value), `${JSON.stringify(value)} is no ${type}: ${ajv.errorsText()}`);
}

/** `asked` is the method that a reply answers. */
export function check(message, asked) {
  conform("acp", message);
  if (message.error) conform("acp#/$defs/Error", message.error);
  else if (message.method) conform(typeOf(message.method, /(Request|Notification)$/), message.params);
  else conform(typeOf(asked, /Response$/), message.result);
}
