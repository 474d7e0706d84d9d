import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Tool, ToolCallParams, ToolCallResult } from "./protocol.js";
import { type JsonSchema, jsonSchemaOf, parse } from "./schema.js";

export interface ToolContext extends ToolCallParams {
  /** Aborts when the turn is cancelled or the server ends. */
  signal: AbortSignal;
}

/** A tool and its function. Write one by hand to answer with images. */
export interface ClientTool extends Tool {
  run(input: Record<string, unknown>, context: ToolContext): ToolCallResult | Promise<ToolCallResult>;
}

/** What the model is told of a tool. The name is by default that of its function. */
export type ToolDeclaration<Schema> = Partial<Omit<Tool, "inputSchema">> & { inputSchema?: Schema };

/**
 * Makes a tool of a function. With a Standard Schema, such as one of zod's, the function gets what that schema makes
 * of the input. The model is told a returned string as it is, any other value as JSON, and the message of whatever
 * is thrown.
 */
export function tool<Input>(
  run: (input: Input, context: ToolContext) => unknown,
  declaration: ToolDeclaration<StandardSchemaV1<unknown, Input>> & { inputSchema: object },
): ClientTool;
/** Makes a tool of a function and a JSON Schema, against which the server checks the input first. */
export function tool(
  run: (input: never, context: ToolContext) => unknown,
  declaration?: ToolDeclaration<JsonSchema>,
): ClientTool;
export function tool(
  run: (input: never, context: ToolContext) => unknown,
  { inputSchema, ...declaration }: ToolDeclaration<object> = {},
): ClientTool {
  return {
    name: run.name,
    ...declaration,
    inputSchema: inputSchema && jsonSchemaOf(inputSchema),
    async run(input, context) {
      const parsed = await parse(inputSchema, input);
      if ("problems" in parsed) return { content: `Not run: the input is invalid: ${parsed.problems}`, isError: true };
      const value = await run(parsed.value as never, context);
      return { content: typeof value === "string" ? value : JSON.stringify(value) };
    },
  };
}

/** Returns what the server is told of a tool. */
export function declare({ name, description, inputSchema }: Tool): Tool {
  return { name, description, inputSchema };
}
