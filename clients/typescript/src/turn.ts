import type { SendResult } from "./protocol.js";
import { type Notification, TurnView } from "./view.js";

/** A turn's result, whose `output` has the type of the schema that was asked for. */
export interface TurnResult<Output = unknown> extends SendResult {
  output?: Output;
}

/** A turn under way. Iterate over its notifications, once, or just await its result. */
export class TurnStream<Output = unknown> implements AsyncIterable<Notification> {
  /** The turn as far as it has arrived, which may be ahead of an iteration. */
  readonly view = new TurnView();
  /** A cancelled turn has a result too, with the stop reason "cancelled". A failure is a YoiError. */
  readonly result: Promise<TurnResult<Output>>;
  private readonly controller = new AbortController();
  private readonly unread: Notification[] = [];
  private iterated = false;
  private ended = false;
  private wake = (): void => undefined;

  constructor(
    readonly id: string,
    send: (signal: AbortSignal) => Promise<TurnResult<Output>>,
  ) {
    this.result = send(this.controller.signal);
    const end = (): void => {
      this.ended = true;
      this.view.abandon();
      this.wake();
    };
    this.result.then(end, end);
  }

  /** Ends this turn alone. So does leaving a loop over it early. */
  cancel(): void {
    this.controller.abort();
  }

  /** Takes a notification from the client. */
  receive(notification: Notification): void {
    this.view.apply(notification);
    this.unread.push(notification);
    this.wake();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Notification, void> {
    if (this.iterated) throw new TypeError("a turn can be iterated only once; use its view, or the client's notifications");
    this.iterated = true;
    try {
      while (!this.ended || this.unread.length > 0) {
        if (this.unread.length === 0) await new Promise<void>((resolve) => (this.wake = resolve));
        yield* this.unread.splice(0);
      }
      await this.result;
    } finally {
      this.cancel();
    }
  }

  /** Yields the answer as it streams. Each call starts a new line. A retry repeats itself here, but not in `view`. */
  async *text(): AsyncGenerator<string, void> {
    let midLine = false;
    for await (const { method, params } of this) {
      if (method === "block/delta" && params.type === "text") {
        midLine = !params.delta.endsWith("\n");
        yield params.delta;
      } else if (method === "call/start" && midLine) {
        midLine = false;
        yield "\n";
      }
    }
  }
}
