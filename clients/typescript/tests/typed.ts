// Read by tsc and never run. Each expected error marks a mistake that the types must catch.
import * as v from "valibot";
import { type Client, type ProvidersResult, type SendOptions, type Session, type Tool, tool, type TurnStream, withJsonSchema } from "yoi-client";
import * as z from "zod";

export async function use(client: Client): Promise<void> {
  (await client.request("providers/list")) satisfies ProvidersResult;
  // @ts-expect-error It needs params.
  await client.request("session/get");
  // @ts-expect-error There is no such mode.
  const session = await client.createSession({ permissionMode: "anything" });
  await session.configure({ temperature: null });
  // @ts-expect-error A text part needs its text.
  session.send([{ type: "text" }]);
  for await (const { method, params } of session.send([{ type: "file", path: "a" }])) {
    if (method !== "turn/start") continue;
    for (const part of params.content) {
      if (part.type === "tool_result") part.isError satisfies boolean;
    }
  }
}

export async function schemas(session: Session, released: SendOptions): Promise<void> {
  session.send(released.responseFormat?.type ?? "", released);
  const person = z.object({ name: z.string(), born: z.iso.date().transform((day) => new Date(day)) });
  const place = v.object({ city: v.string() });
  (await session.send("", { responseFormat: person }).result).output?.born satisfies Date | undefined;
  (await session.retry({ responseFormat: place }).result).output?.city satisfies string | undefined;
  // @ts-expect-error A city is not a number.
  (await session.send("", { responseFormat: place }).result).output?.city satisfies number | undefined;
  // @ts-expect-error Nothing is known of this output.
  (await session.send("", { responseFormat: { type: "json_object" } }).result).output satisfies object | undefined;
  session.send("", { responseFormat: person }) satisfies TurnStream;

  tool(({ born }) => born.getFullYear(), { inputSchema: person });
  tool(({ city }) => city.length, { inputSchema: place });
  tool(({ city }) => city.length, { inputSchema: withJsonSchema(place, { type: "object" }) });
  // @ts-expect-error The function does not fit its schema.
  tool(({ city }: { city: number }) => city, { inputSchema: place });
  // @ts-expect-error Nor does this one.
  tool(({ name }: { name: number }) => name, { inputSchema: person });
  // @ts-expect-error This one needs more than its schema has.
  tool((input: { city: string; zip: string }) => input.zip, { inputSchema: place });
  tool(({ a }: { a: number }) => a, { inputSchema: { type: "object" } });
  tool(({ name }: { name: string }) => name, { inputSchema: z.toJSONSchema(z.object({ name: z.string() })) });
  const declared: Partial<Tool> = { name: "a" };
  tool(({ a }: { a: number }) => a, declared);
}
