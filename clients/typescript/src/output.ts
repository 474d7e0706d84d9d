import type { StandardSchemaV1 } from "@standard-schema/spec";
import { YoiError } from "./error.js";
import type { ResponseFormat, SendResult } from "./protocol.js";
import { isStandardSchema, jsonSchemaOf, parse } from "./schema.js";
import type { TurnResult } from "./turn.js";

interface Prepared<Output> {
  responseFormat?: ResponseFormat;
  withOutput: (result: SendResult) => Promise<TurnResult<Output>>;
}

/** Returns the format for the server, and a function that gives the result what the schema makes of the answer. */
export function prepare<Output>(wanted?: StandardSchemaV1<unknown, Output> | ResponseFormat): Prepared<Output> {
  // A schema counts the same whether it is given alone or inside a format.
  const format = wanted && "~standard" in wanted ? ({ type: "json_schema", schema: wanted } as const) : wanted;
  const schema = format?.schema;
  return {
    responseFormat: isStandardSchema(schema) ? { type: "json_schema", schema: jsonSchemaOf(schema) } : (format as ResponseFormat),
    async withOutput(result) {
      if (!("output" in result)) return result as TurnResult<Output>;
      const parsed = await parse(schema, result.output);
      if ("problems" in parsed) throw new YoiError("invalid_output", `the model's answer is invalid: ${parsed.problems}`);
      return { ...result, output: parsed.value as Output };
    },
  };
}
