import type { PoolRow } from "../api/types";
import { type ActionForm, SIZE_HINT } from "./form";

export const REBALANCE: ActionForm = {
  action: "rebalance",
  verb: "Rebalance",
  title: "Rebalance the pools",
  about: "This moves replicas onto new nodes and off full pools. Volumes stay in use.",
  preview: true,
};

export function cordonPool(pool: PoolRow): ActionForm {
  const verb = pool.cordoned ? "Uncordon" : "Cordon";
  return {
    action: "cordon-pool",
    verb,
    title: `${verb} pool ${pool.name}`,
    about: pool.cordoned
      ? "The pool takes new replicas again."
      : "The pool gets no new replicas, and keeps those that it has.",
    fixed: { pool: pool.name, cancel: String(pool.cordoned) },
  };
}

export function drainPool(pool: PoolRow): ActionForm {
  return {
    action: "drain-pool",
    verb: pool.draining ? "End drain" : "Drain",
    title: `${pool.draining ? "End the drain of" : "Drain"} pool ${pool.name}`,
    about: pool.draining
      ? "The pool takes replicas again. Those that have moved stay where they are."
      : "Its replicas move to other pools. Each leaves only when its replacement is in sync.",
    fixed: { pool: pool.name, cancel: String(pool.draining) },
  };
}

export function growPool(pool: PoolRow, fileSize: string): ActionForm {
  return {
    action: "grow-pool",
    verb: "Grow",
    title: `Grow pool ${pool.name}`,
    about: `Its file has ${fileSize}, and cannot shrink again.`,
    fixed: { pool: pool.name },
    fields: [{ name: "size", label: "New size", hint: SIZE_HINT }],
  };
}

export function deletePool(pool: PoolRow): ActionForm {
  return {
    action: "delete-pool",
    verb: "Delete",
    title: `Delete pool ${pool.name}`,
    fixed: { pool: pool.name },
    losesData: true,
    leaveTo: "#/pools",
  };
}
