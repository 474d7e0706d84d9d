import * as vscode from "vscode";
import { type Announcement, type Client, type ClientOptions, connect, type Exit, type Notification } from "yoi-client";
import { serverPath } from "./program";

export class MissingServer extends Error {}

interface Listeners extends ClientOptions {
  notification: (notification: Notification) => void;
  announcement: (announcement: Announcement) => void;
  crash: (exit: Exit) => void;
}

/** The server. It starts at the first request, and again at the next one after its end. */
export class Connection {
  private client?: Promise<Client>;
  private readonly log = vscode.window.createOutputChannel("Yoi");

  constructor(private readonly listeners: Listeners) {}

  get(): Promise<Client> {
    this.client ??= this.start();
    return this.client;
  }

  async close(): Promise<void> {
    const client = await this.client?.catch(() => undefined);
    await client?.close();
  }

  private async start(): Promise<Client> {
    const command = serverPath();
    const options = { ...this.listeners, command, serverEvents: true, clientInfo: { name: "yoi-vscode" } };
    const client = await connect(options).catch((error: unknown) => {
      this.client = undefined;
      this.log.appendLine(String(error));
      throw new MissingServer(
        `Could not start ${command}. Put yoi-server on the PATH, or set yoi.serverPath to it. The Output view has details.`,
      );
    });
    client.on("notification", this.listeners.notification);
    client.on("announcement", this.listeners.announcement);
    client.on("stderr", (text) => this.log.append(text));
    client.on("exit", (exit) => {
      this.client = undefined;
      if (!exit.expected) this.listeners.crash(exit);
    });
    return client;
  }
}
