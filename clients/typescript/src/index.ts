export { Client, connect, type ClientEvents, type ClientOptions, type RequestOptions } from "./client.js";
export { YoiError, type Exit, type YoiErrorKind } from "./error.js";
export type * from "./protocol.js";
export type { ServerOptions } from "./server.js";
export { Session, type SendOptions, type WithTools } from "./session.js";
export { tool, type ClientTool, type ToolContext } from "./tool.js";
export { TurnStream } from "./turn.js";
export { TurnView, type BlockView, type Notification, type ToolView } from "./view.js";
