import type { ErrorData, ErrorKind, ErrorObject } from "./protocol.js";

/** The server's kinds of failure, and four that only a client can meet. */
export type YoiErrorKind = ErrorKind | "invalid_request" | "internal" | "server_exited" | "server_too_old";

/** How the server's process ended. */
export interface Exit {
  code: number | null;
  signal: string | null;
  /** The end of what it wrote to stderr. */
  stderr: string;
  /** Whether close() asked for it. */
  expected: boolean;
}

/** Any failure of a request. Test `kind`, and show `message`. */
export class YoiError extends Error {
  override readonly name = "YoiError";

  constructor(
    readonly kind: YoiErrorKind,
    message: string,
    /** The JSON-RPC code, if the server answered. */
    readonly code?: number,
    /** The provider, its HTTP status, and when to try again, as far as they are known. */
    readonly data?: ErrorData,
  ) {
    super(message);
  }

  static from({ code, message, data }: ErrorObject): YoiError {
    const internalError = -32603;
    return new YoiError(data?.kind ?? (code === internalError ? "internal" : "invalid_request"), message, code, data);
  }
}
