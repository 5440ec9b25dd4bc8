const TIMEOUT_MILLIS = 30_000;
const token = new URLSearchParams(location.search).get("token") ?? "";

/** A refusal in the server's words. The status is 0 if there was no answer. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function asApiError(failure: unknown): ApiError {
  return failure instanceof ApiError
    ? failure
    : new ApiError(0, "'stowage ui' does not answer; if it has ended, start it again and open its new URL");
}

/** Reads, or with fields, posts. */
export async function request<T>(path: string, fields?: Record<string, string>): Promise<T> {
  const response = await fetch(`/api/v1/${path}`, {
    method: fields ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: fields ? JSON.stringify(fields) : null,
    signal: AbortSignal.timeout(TIMEOUT_MILLIS),
  });
  const body: unknown = await response.json();
  if (!response.ok) {
    throw new ApiError(response.status, (body as { error: string }).error);
  }
  return body as T;
}
