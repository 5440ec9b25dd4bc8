import { useState } from "preact/hooks";
import type { NodeBox, PoolBox, ReplicaRow } from "../api/types";
import { bytes, counted, whole } from "../format";
import { Icon } from "../parts/Icon";
import { Card, Note } from "../parts/layout";
import { labelOf, PoolTag, SpaceBar, Status, toneOf } from "../parts/status";
import { linkTo } from "../route";

const STATES = ["InSync", "Rebuilding", "Offline"];

/** The volume under the pointer, whose replicas stand out in all pools. */
interface Highlight {
  volume: string;
  set: (volume: string) => void;
}

function Replica({ replica, highlight }: { replica: ReplicaRow; highlight: Highlight }) {
  const label = `${replica.claim || replica.volume}${replica.role && `, ${replica.role}`}: ${labelOf(replica.state)}`;
  // There may be thousands, so Tab passes over them. The pool's own view lists the same.
  return (
    <a
      href={linkTo("volumes", replica.volume)}
      class={`replica ${toneOf(replica.state)} ${highlight.volume === replica.volume ? "highlighted" : ""}`}
      title={label}
      tabIndex={-1}
      onPointerEnter={() => highlight.set(replica.volume)}
      onPointerLeave={() => highlight.set("")}
    >
      <span class="unseen">{label}</span>
    </a>
  );
}

function Pool({ box: { pool, replicas, moreReplicas }, highlight }: { box: PoolBox; highlight: Highlight }) {
  return (
    <div class="map-pool">
      <div class="spread">
        <span class="inline">
          <a href={linkTo("pools", pool.name)}>Pool {pool.name}</a>
          {pool.phase !== "Ready" && <Status state={pool.phase} />}
          <PoolTag pool={pool} />
        </span>
        <small>
          {bytes(pool.usedBytes)} of {bytes(pool.capacityBytes)}
        </small>
      </div>
      <SpaceBar space={pool} />
      <div class="replicas">
        {replicas.map((replica) => (
          <Replica key={replica.id} replica={replica} highlight={highlight} />
        ))}
        {moreReplicas > 0 && <small>+{whole(moreReplicas)}</small>}
        {replicas.length === 0 && <small>No replicas</small>}
      </div>
    </div>
  );
}

/** Each node with its pools, and in each pool a square for each replica or shard. */
export function ClusterMap({ nodes }: { nodes: NodeBox[] }) {
  const [volume, set] = useState("");
  const legend = (
    <ul class="legend">
      {STATES.map((state) => (
        <li key={state}>
          <span class={`replica ${toneOf(state)}`} />
          {labelOf(state)}
        </li>
      ))}
    </ul>
  );
  return (
    <Card title="Nodes, pools and replicas" aside={nodes.length > 0 && legend}>
      {nodes.length === 0 ? (
        <Note>No node has a pool.</Note>
      ) : (
        <ul class="map" aria-label={counted(nodes.length, "node")}>
          {nodes.map((node) => (
            <li key={node.name} class={node.connected ? "" : "away"}>
              <div class="spread">
                <h3 class="inline">
                  <Icon name="pool" />
                  {node.name}
                </h3>
                <span class={`status ${node.connected ? "good" : "critical"}`}>
                  {node.connected ? "Connected" : "Not connected"}
                </span>
              </div>
              {node.pools.map((box) => (
                <Pool key={box.pool.name} box={box} highlight={{ volume, set }} />
              ))}
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
