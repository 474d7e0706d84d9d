import type { Readable, Writable } from "node:stream";
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  type DataCallback,
  Disposable,
  type Message,
} from "vscode-jsonrpc/node";

/**
 * Reads one message a line. The stock reader decodes in the background, and so cannot say when a dead server's
 * last message is through.
 */
export class LineReader extends AbstractMessageReader {
  /** Hands the connection a message, behind all that has been read. */
  deliver: DataCallback = () => undefined;

  constructor(
    private readonly stream: Readable,
    private readonly onNoise: (line: string) => void,
  ) {
    super();
  }

  listen(callback: DataCallback): Disposable {
    this.deliver = callback;
    let partial = "";
    this.stream.setEncoding("utf8").on("data", (chunk: string) => {
      const lines = chunk.split("\n");
      lines[0] = partial + (lines[0] ?? "");
      partial = lines.pop() ?? "";
      for (const line of lines) this.parse(line);
    });
    return Disposable.create(() => this.stream.destroy());
  }

  private parse(line: string): void {
    try {
      this.deliver(JSON.parse(line) as Message);
    } catch {
      this.onNoise(line + "\n");
    }
  }
}

/** Writes one message a line. */
export class LineWriter extends AbstractMessageWriter {
  /** The server skips a larger message unread, so its refusal could not say which request it means. */
  maxBytes = Infinity;

  constructor(private readonly stream: Writable) {
    super();
    stream.on("error", () => undefined); // The server is gone, and its exit says why.
  }

  write(message: Message): Promise<void> {
    const line = JSON.stringify(message);
    const size = Buffer.byteLength(line);
    if (size > this.maxBytes) {
      return Promise.reject(new Error(`the message has ${size} bytes, and the limit is ${this.maxBytes}`));
    }
    this.stream.write(line + "\n");
    return Promise.resolve();
  }

  end(): void {
    this.stream.end();
  }
}
