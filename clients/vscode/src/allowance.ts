import type { Client, UsageResult } from "yoi-client";
import type { Status } from "./messages";

/** What is left of the caps and quotas. A failed reading keeps the old figures; the user's next request reports the cause. */
export class Allowance {
  private usage?: UsageResult;
  /** A provider may refuse a call without new figures, and then its last ones mislead. */
  private exhausted: string[] = [];

  constructor(
    private readonly client: () => Promise<Client>,
    private readonly changed: () => void,
  ) {}

  of(model: string | undefined): Pick<Status, "budgets" | "quota" | "exhausted"> {
    const serves = (provider: string) => !!model?.startsWith(`${provider}/`);
    return {
      budgets: this.usage?.budgets ?? [],
      quota: this.usage?.quotas.find(({ provider }) => serves(provider))?.windows ?? [],
      exhausted: this.exhausted.some(serves),
    };
  }

  readUsage(): void {
    this.read(async (client) => {
      this.usage = await client.request("usage/get");
    });
  }

  readProviders(): void {
    this.read(async (client) => {
      const { providers } = await client.request("providers/list");
      this.exhausted = providers.filter(({ status }) => status === "spent").map(({ id }) => id);
    });
  }

  private read(ask: (client: Client) => Promise<void>): void {
    this.client()
      .then(ask)
      .then(this.changed, () => undefined);
  }
}
