// The buttons that go with a failure.
import type { YoiErrorKind } from "yoi-client";
import type { Fix } from "./messages";

const model: Fix = { label: "Pick a model", command: "model" };
const login: Fix = { label: "Sign in", command: "login" };

const fixes: Partial<Record<YoiErrorKind, Fix[]>> = {
  auth: [login, model],
  model_not_found: [login, model],
  quota: [model, login],
  unsupported: [model],
  context_overflow: [{ label: "Compact", command: "compact" }, model],
  budget: [{ label: "Raise the cap", command: "budget" }, model],
  config: [{ label: "Open config.toml", command: "config" }],
};

export function fixesFor(kind: YoiErrorKind | undefined): Fix[] {
  return (kind && fixes[kind]) ?? [];
}
