import type { AuthOpen } from "./protocol.js";

/** Shows a page to the user. The signal aborts once the sign-in is over. Throwing ends the sign-in. */
export type OpenUrl = (url: string, signal: AbortSignal) => unknown;

/** A sign-in needs one of apiKey and openUrl. */
export interface LoginOptions {
  apiKey?: string;
  openUrl?: OpenUrl;
  signal?: AbortSignal;
}

type Target = Omit<AuthOpen, "url">;

/** Sign-ins that wait for the user's browser. */
export class Logins {
  private readonly waiting = new Set<Target & { show: (url: string) => Promise<void> }>();

  /** Awaits a request, and shows the page that it announces. */
  async run<Result>(
    target: Target,
    { openUrl, signal }: LoginOptions,
    request: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const own = new AbortController();
    const ended = signal ? AbortSignal.any([signal, own.signal]) : own.signal;
    const show = async (url: string): Promise<void> => {
      try {
        await openUrl?.(url, ended);
      } catch (error) {
        own.abort(error);
      }
    };
    const login = { ...target, show };
    if (openUrl) this.waiting.add(login);
    try {
      return await request(ended);
    } catch (error) {
      ended.throwIfAborted();
      throw error;
    } finally {
      this.waiting.delete(login);
      own.abort();
    }
  }

  /** Gives a page to the oldest sign-in that waits for it. */
  open({ url, provider, mcpServer }: AuthOpen): void {
    const login = [...this.waiting].find((login) => login.provider === provider && login.mcpServer === mcpServer);
    if (login && this.waiting.delete(login)) void login.show(url);
  }
}
