// What passes between the extension, which holds the state, and its webview, which draws it.
import type {
  ApproveOption,
  ApproveResult,
  BudgetState,
  Context,
  ImagePartInput,
  Job,
  PermissionMode,
  PlanStep,
  Question,
  QuotaWindow,
  ToolView,
} from "yoi-client";

/** One entry of the log. */
export type Item = { id: string } & (
  | { kind: "older" }
  | { kind: "user"; text: string; chips: Chip[]; waiting?: boolean }
  /** `files` has the paths in the text that exist. */
  | { kind: "text" | "thinking"; text: string; files?: string[] }
  /** `changesOf` names a turn that may have changed files. */
  | { kind: "byline"; model: string; changesOf?: string }
  | { kind: "questions"; title?: string; questions: Question[] }
  | Note
  | Tool
  | Approval
);

export interface Note {
  kind: "note" | "error";
  text: string;
  fixes?: Fix[];
}

export interface Tool {
  kind: "tool";
  title: string;
  status: ToolView["status"];
  /** The output so far, and then the result. */
  text: string;
  /** The names of the files that it changed. */
  diffs: string[];
  hint?: string;
}

export interface Approval {
  kind: "approval";
  title: string;
  reason?: string;
  agent?: string;
  diffs: string[];
  options: ApproveOption[];
  /** The unsaved files, which a command would not see. */
  unsaved: string[];
}

/** An attachment. */
export interface Chip {
  label: string;
  image?: ImagePartInput;
}

/** The extension's commands, less their prefix. */
export type Command =
  | "allow"
  | "attach"
  | "attachFile"
  | "budget"
  | "changes"
  | "compact"
  | "config"
  | "deny"
  | "focus"
  | "history"
  | "login"
  | "logout"
  | "mode"
  | "model"
  | "new"
  | "older"
  | "redo"
  | "restart"
  | "retry"
  | "saveFiles"
  | "saveMode"
  | "saveModel"
  | "settings"
  | "stop"
  | "undo"
  | "usage";

export interface Fix {
  label: string;
  command: Command;
  argument?: string;
}

export interface SessionStatus {
  model?: string;
  permissionMode?: PermissionMode;
  sessionCostUsd?: number;
  unpricedCalls?: number;
  context?: Context;
  plan?: PlanStep[];
}

export interface Status extends SessionStatus {
  busy: boolean;
  /** The approvals have just changed, and none can be allowed yet. */
  settling: boolean;
  /** The model of the latest answer, if it is not the session's. */
  answeredBy?: string;
  jobs: Job[];
  budgets: BudgetState[];
  quota: QuotaWindow[];
  /** The provider of the session's model takes no calls until its quota is reset. */
  exhausted: boolean;
}

/** A completion of a word that starts with @ or /. */
export interface Suggestion {
  word: string;
  detail?: string;
}

export type ToWebview =
  | { type: "draw"; order: string[]; changed: Item[]; status: Status }
  | { type: "attached"; chips: Chip[] }
  | { type: "suggestions"; word: string; suggestions: Suggestion[] }
  | { type: "focus" }
  /** Puts text before whatever is in the input. */
  | { type: "prepend"; text: string }
  /** Takes prepended text out of the input again, if it is unchanged. */
  | { type: "withdraw"; text: string };

export type FromWebview =
  | { type: "ready" }
  | { type: "focused"; focused: boolean }
  | { type: "typed" | "send" | "copy"; text: string }
  | { type: "suggest"; word: string }
  | { type: "mention"; path: string }
  | { type: "paste"; name: string; mediaType: string; data: string }
  | { type: "detach"; index: number }
  | { type: "command"; command: Command; argument?: string }
  | { type: "decide"; id: string; answer: ApproveResult }
  | { type: "answer"; id: string; answers?: string[] }
  | { type: "diff"; id: string; index: number }
  | { type: "changes"; turnId: string }
  | { type: "open"; reference: string }
  | { type: "stopJob"; jobId: string };

/** Returns the input without the lines that were prepended, or undefined if it no longer starts with them. */
export function withoutPrepended(input: string, text: string): string | undefined {
  if (!text) return input;
  return `${input}\n`.startsWith(`${text}\n`) ? input.slice(text.length + 1) : undefined;
}
