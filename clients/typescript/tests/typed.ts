// Read by tsc and never run. Each expected error marks a mistake that the types must catch.
import type { Client, ProvidersResult } from "yoi-client";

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
