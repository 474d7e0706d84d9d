import { createRequire } from "node:module";
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { CreateParams, SendParams } from "./protocol.js";

export type JsonSchema = Record<string, unknown>;

/** Joins a schema whose library cannot write JSON Schema with the JSON Schema that the model is to be given. */
export function withJsonSchema<Input, Output>(
  schema: StandardSchemaV1<Input, Output>,
  json: object,
): StandardSchemaV1<Input, Output> & StandardJSONSchemaV1<Input, Output> {
  const write = (): JsonSchema => ({ ...json });
  return { "~standard": { ...schema["~standard"], jsonSchema: { input: write, output: write } } };
}

export function isStandardSchema(value: unknown): value is StandardSchemaV1 {
  if (value !== Object(value) || !("~standard" in (value as object))) return false;
  // What z.toJSONSchema returns has that member too, hidden, and is a JSON Schema already.
  return Object.getPrototypeOf(value) !== Object.prototype || Object.keys(value as object).includes("~standard");
}

function hasStandardSchema(value: unknown): boolean {
  return isStandardSchema(value) || (typeof value === "object" && value !== null && Object.values(value).some(hasStandardSchema));
}

/** Describes what the model must write, which is the schema's input. A JSON Schema is returned as it is. */
export function jsonSchemaOf(schema: object): JsonSchema {
  if (!isStandardSchema(schema)) {
    if (hasStandardSchema(schema)) throw new TypeError("a plain object cannot hold a library's schemas; wrap them, as in z.object({...})");
    return schema as JsonSchema;
  }
  const { vendor, jsonSchema } = schema["~standard"] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>;
  if (jsonSchema) return jsonSchema.input({ target: "draft-2020-12" });
  if (vendor === "valibot") return fromValibot(schema);
  throw new TypeError(`this ${vendor} schema cannot write a JSON Schema for the model; pass withJsonSchema(schema, json)`);
}

/** Valibot keeps its converter in a package of its own, which only its users should have to install or bundle. */
function fromValibot(schema: StandardSchemaV1): JsonSchema {
  let converter: { toJsonSchema(schema: unknown, options: object): JsonSchema };
  try {
    converter = createRequire(__filename)("@valibot/to-json-schema") as typeof converter;
  } catch (cause) {
    const fix = "install it, or in a bundle pass its toStandardJsonSchema(schema)";
    throw new TypeError(`a valibot schema needs the package @valibot/to-json-schema; ${fix}`, { cause });
  }
  // A check that JSON Schema cannot express is still made by parse().
  return converter.toJsonSchema(schema, { target: "draft-2020-12", typeMode: "input", errorMode: "ignore" });
}

/** Runs a Standard Schema. Under any other, the server has checked the value. */
export async function parse(schema: unknown, value: unknown): Promise<{ value: unknown } | { problems: string }> {
  if (!isStandardSchema(schema)) return { value };
  const result = await schema["~standard"].validate(value);
  return result.issues ? { problems: result.issues.map(describe).join("; ") } : { value: result.value };
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
  return keys.length > 0 ? `${keys.join(".")}: ${message}` : message;
}

/** Sent as JSON, a library's object would pass for a schema that allows anything. */
export function refuseStandardSchemas({ responseFormat, tools }: Partial<SendParams & CreateParams>): void {
  const schemas = [responseFormat, ...(Array.isArray(tools) ? tools.map((tool) => tool.inputSchema) : [])];
  if (schemas.some(hasStandardSchema)) {
    throw new TypeError("this takes only a JSON Schema; give a Standard Schema to tool(), or to a session's send()");
  }
}
