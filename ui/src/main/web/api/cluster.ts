import { createContext } from "preact";
import type { Heartbeat } from "./types";

/** Until the server has answered, no action is offered. */
export const UNKNOWN_CLUSTER: Heartbeat = {
  name: "",
  local: false,
  actions: [],
  outage: "",
  seenAt: "",
  warnings: [],
  problems: 0,
  worst: "",
  jobs: [],
};

export const ClusterContext = createContext(UNKNOWN_CLUSTER);
