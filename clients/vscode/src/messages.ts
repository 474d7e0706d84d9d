// What passes between the extension, which holds all state, and its webview, which only draws.
import type { Context, Decision, PermissionMode, Quota, ToolStatus } from "yoi-client";

export type Item = { id: string } & (
  | { kind: "user"; text: string; files: string[] }
  | { kind: "text" | "thinking"; text: string }
  | { kind: "note" | "error"; text: string; fixes?: Fix[] }
  | Tool
);

export interface Tool {
  kind: "tool";
  title: string;
  status: "waiting" | "asking" | "running" | ToolStatus;
  /** The output so far, and then the result. */
  text: string;
  hasDiff?: boolean;
}

/** The commands that the webview may run, less their prefix. */
export type Command = "model" | "mode" | "stop" | "attach" | "login" | "restart" | "settings";

export interface Fix {
  label: string;
  command: Command;
}

export interface Status {
  busy?: boolean;
  /** The questions have just changed, and none can be allowed yet. */
  settling?: boolean;
  model?: string;
  permissionMode?: PermissionMode;
  sessionCostUsd?: number;
  unpricedCalls?: number;
  context?: Context;
  quota?: Quota;
}

export type ToWebview =
  | { type: "draw"; order: string[]; changed: Item[]; status: Status; attached: string[] }
  /** Focuses the input, and gives it back a message that was not sent. */
  | { type: "focus"; text: string };

export type FromWebview =
  | { type: "ready" }
  | { type: "focused"; focused: boolean }
  | { type: "send"; text: string }
  | { type: "command"; command: Command }
  | { type: "answer"; id: string; decision: Decision }
  | { type: "diff"; id: string }
  | { type: "detach"; index: number };

export const modes: Record<PermissionMode, { label: string; detail: string }> = {
  read_only: { label: "Read only", detail: "Reads the project and changes nothing" },
  ask: { label: "Ask", detail: "Asks before each edit and command" },
  workspace: { label: "Workspace", detail: "Edits the project and runs sandboxed commands without asking" },
  full: { label: "Full access", detail: "Never asks" },
};
