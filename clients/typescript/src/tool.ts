import type { Tool, ToolCallParams, ToolCallResult } from "./protocol.js";

export interface ToolContext extends ToolCallParams {
  /** Aborts when the turn is cancelled or the server ends. */
  signal: AbortSignal;
}

/** A tool and its function. Write one by hand to answer with images. */
export interface ClientTool extends Tool {
  run(input: Record<string, unknown>, context: ToolContext): ToolCallResult | Promise<ToolCallResult>;
}

/**
 * Makes a tool of a function, under that function's name unless another is given. The server checks the input
 * against the schema first. The model is told a returned string as it is, any other value as JSON, and the
 * message of whatever is thrown.
 */
export function tool(run: (input: never, context: ToolContext) => unknown, declaration: Partial<Tool> = {}): ClientTool {
  return {
    name: run.name,
    ...declaration,
    async run(input, context) {
      const value = await run(input as never, context);
      return { content: typeof value === "string" ? value : JSON.stringify(value) };
    },
  };
}

/** Returns what the server is told of a tool. */
export function declare({ name, description, inputSchema }: Tool): Tool {
  return { name, description, inputSchema };
}
