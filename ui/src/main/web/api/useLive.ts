import { useEffect, useRef, useState } from "preact/hooks";
import { type ApiError, asApiError, request } from "./request";

/** The statuses of an outage, during which the last answer is better than none. */
const OUTAGES = [0, 503];
const REFRESH = "stowage-refresh";

/** The last answer, and the error if the last request failed. Both are missing at first. */
export interface Live<T> {
  data?: T | undefined;
  error?: ApiError | undefined;
}

/** Makes everything on the page ask again now. */
export function refreshAll(): void {
  dispatchEvent(new Event(REFRESH));
}

/**
 * Asks for a path again and again, one request at a time, and not while the tab is hidden. When the path changes, the
 * old answer stays until the new one is there, so that a list does not flicker while the user types.
 */
export function useLive<T>(path: string, pauseMillis = 1000, version = ""): Live<T> {
  const [live, setLive] = useState<Live<T>>({});
  // A browser has six connections to a server. Slow requests for paths gone by must not take the heartbeat's.
  const lastRequest = useRef<Promise<unknown>>();
  useEffect(() => {
    let ended = false;
    let asking = false;
    let timer = 0;
    const ask = async () => {
      if (asking || document.hidden) {
        return;
      }
      clearTimeout(timer);
      asking = true;
      await lastRequest.current;
      if (ended) {
        return;
      }
      const pending = request<T>(path).then(
        (data) => ({ data }),
        (failure: unknown) => ({ error: asApiError(failure) }),
      );
      lastRequest.current = pending;
      const answer: Live<T> = await pending;
      asking = false;
      if (!ended) {
        setLive((last) => (answer.error && OUTAGES.includes(answer.error.status) ? { ...last, ...answer } : answer));
        timer = setTimeout(ask, pauseMillis);
      }
    };
    void ask();
    addEventListener(REFRESH, ask);
    document.addEventListener("visibilitychange", ask);
    return () => {
      ended = true;
      clearTimeout(timer);
      removeEventListener(REFRESH, ask);
      document.removeEventListener("visibilitychange", ask);
    };
  }, [path, pauseMillis, version]);
  return live;
}
