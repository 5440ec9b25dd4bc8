import { useEffect, useState } from "preact/hooks";

export type Parameters = Record<string, string>;

/** A view's address, as in `#/volumes/data` or `#/volumes?search=shop`. It follows the #, so the token stays in place. */
export interface Route {
  section: string;
  name: string;
  parameters: Parameters;
}

function currentRoute(): Route {
  const [path = "", ...query] = location.hash.slice(1).split("?");
  const [, section = "", name = ""] = path.split("/");
  return { section, name, parameters: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export function useRoute(): Route {
  const [, setHash] = useState(location.hash);
  useEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return currentRoute();
}

/** Leaves out the parameters that are empty. */
export function withQuery(path: string, parameters: Parameters): string {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value !== "")).toString();
  return query ? `${path}?${query}` : path;
}

/** Names of resources need no escaping. */
export function linkTo(section: "volumes" | "pools" | "policies", name: string): string {
  return `#/${section}/${name}`;
}

/** Changes the search, order or page of this view, with no new entry in the browser's history. */
export function setParameters(changes: Parameters): void {
  const path = location.hash.split("?")[0] || "#/";
  history.replaceState(null, "", withQuery(path, { ...currentRoute().parameters, offset: "", ...changes }));
  dispatchEvent(new HashChangeEvent("hashchange"));
}
