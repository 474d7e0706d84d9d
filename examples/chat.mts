// A terminal chat. Ctrl-C stops an answer, and Ctrl-D ends the chat. To go on with one, pass its session's id.
import { stdin, stdout } from "node:process";
import { createInterface } from "node:readline";
import { connect, type TurnStream, YoiError } from "yoi-client";

/** A model's text must not drive the terminal. */
function print(text: string): void {
  stdout.write(text.replace(/[^\P{Cc}\n\t]/gu, ""));
}

async function show(turn: TurnStream): Promise<void> {
  for await (const { method, params } of turn) {
    if (method === "block/delta" && params.type === "text") print(params.delta);
    if (method === "call/retry") print(`\n[${params.reason}; trying ${params.model}]\n`);
    if (method === "session/warning") print(`[${params.message}]\n`);
  }
  const { stopReason, usage } = await turn.result;
  print(`\n[${stopReason}, ${usage.totalTokens} tokens]\n`);
}

const client = await connect();
const id = process.argv[2];
const session = id ? client.session(id) : await client.createSession();
const terminal = createInterface({ input: stdin, output: stdout });
let turn: TurnStream | undefined;
terminal.on("SIGINT", () => (turn ? turn.cancel() : terminal.close()));

print(`Session ${session.id}\n> `);
for await (const line of terminal) {
  try {
    if (line.trim()) await show((turn = session.send(line)));
  } catch (error) {
    if (!(error instanceof YoiError)) throw error;
    print(`[${error.kind}: ${error.message}]\n`);
  }
  turn = undefined;
  print("> ");
}
await client.close();
