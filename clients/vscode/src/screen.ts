import type { ToWebview } from "./messages";

/** What the chat needs of its view. */
export interface Screen {
  readonly focused: boolean;
  /** Draws whatever has changed, soon. */
  draw(): void;
  /** A view that is not loaded misses the message. */
  post(message: ToWebview): void;
  /** Shows the view in place of whatever the side bar has, so only for something that the user just did. */
  reveal(): void;
  focus(): Promise<void>;
  /** Calls the user to a hidden view, without taking the side bar or the focus. */
  beckon(text: string): void;
}
