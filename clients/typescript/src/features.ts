import { YoiError } from "./error.js";
import { type Capabilities, type CreateParams, features, type InitializeResult, type SendParams } from "./protocol.js";

/** A server lists only methods and their params. Each of these came in the same release as one that it lists. */
const cameWith = new Map([
  ["budget.pool", "usage/get.pool"],
  ["content.command", "commands/list"],
  ["capabilities.questions", "mcp/list"],
  ["capabilities.serverEvents", "config/get"],
]);

/** What an older server lacks. */
export class Features {
  constructor(private readonly info: InitializeResult) {}

  has(feature: string): boolean {
    return this.info.features.includes(cameWith.get(feature) ?? feature);
  }

  /** Refuses a request that needs a newer server. What this client does not know is the server's to refuse. */
  require(method: string, params: object): void {
    const missing = used(method, params).find((name) => (features.has(name) || cameWith.has(name)) && !this.has(name));
    if (missing) throw new YoiError("server_too_old", this.lacks(missing));
  }

  /** Has a message for each capability that the server ignores. */
  ignored(capabilities: Capabilities): string[] {
    const wanted = Object.entries(capabilities).flatMap(([name, on]) => (on ? [`capabilities.${name}`] : []));
    return wanted.filter((name) => cameWith.has(name) && !this.has(name)).map((name) => this.lacks(name));
  }

  private lacks(feature: string): string {
    return `yoi-server ${this.info.serverInfo.version ?? ""} lacks the feature ${feature}; install a newer server`;
  }
}

function used(method: string, params: Partial<SendParams & CreateParams>): string[] {
  const given = Object.entries<unknown>(params).filter(([, value]) => value !== undefined);
  const names = [method, ...given.map(([name]) => `${method}.${name}`)];
  if (params.budget?.pool !== undefined) names.push("budget.pool");
  if (Array.isArray(params.content) && params.content.some((part) => part.type === "command")) names.push("content.command");
  return names;
}
