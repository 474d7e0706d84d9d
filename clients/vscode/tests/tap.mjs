// A provider whose answer comes piece by piece, when a test says so.
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";

export async function startTap() {
  const calls = new EventEmitter();
  const server = createServer((request, response) => {
    if (request.method === "POST") calls.emit("call", response);
    else response.end('{"data":[],"models":[]}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Runs what makes a call, and returns that call's answer. */
    async answer(cause) {
      const [[response]] = await Promise.all([once(calls, "call"), cause()]);
      response.writeHead(200, { "content-type": "text/event-stream" });
      const send = (choice) => response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
      return {
        write: (content) => send({ delta: { content } }),
        end() {
          send({ delta: {}, finish_reason: "stop" });
          response.end("data: [DONE]\n\n");
        },
      };
    },
    stop: () => server.close().closeAllConnections(),
  };
}
