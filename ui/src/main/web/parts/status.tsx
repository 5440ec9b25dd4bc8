import type { PoolRow, ReplicaRow, Room, VolumeRow } from "../api/types";
import { bytes } from "../format";

export type Tone = "good" | "warning" | "critical" | "notice" | "plain";

const TONES: Record<string, Tone> = {
  Healthy: "good",
  Ready: "good",
  InSync: "good",
  Serving: "good",
  Degraded: "warning",
  Unavailable: "warning",
  Faulted: "critical",
  Failed: "critical",
  Refused: "critical",
  Offline: "critical",
  Pending: "notice",
  Rebuilding: "notice",
  Waiting: "notice",
};

export function toneOf(state: string): Tone {
  return TONES[state] ?? "plain";
}

export function labelOf(state: string): string {
  return state === "InSync" ? "In sync" : state;
}

export function Status({ state }: { state: string }) {
  return <span class={`status ${toneOf(state)}`}>{labelOf(state)}</span>;
}

/** The phase tells only of the replicas, so a volume with another problem is not shown in green. */
export function VolumeStatus({ volume: { phase, severity } }: { volume: VolumeRow }) {
  if (phase === "Healthy" && (severity === "critical" || severity === "warning")) {
    return <span class={`status ${severity}`}>Needs attention</span>;
  }
  return <span class={`status ${severity === "critical" ? severity : toneOf(phase)}`}>{phase}</span>;
}

export function Tag({ children }: { children: string }) {
  return <span class="tag">{children}</span>;
}

export function VolumeTags({ volume }: { volume: VolumeRow }) {
  return (
    <>
      {volume.parity && <Tag>{`Parity ${volume.parity}`}</Tag>}
      {volume.shared && <Tag>Shared</Tag>}
      {volume.encrypted && <Tag>Encrypted</Tag>}
    </>
  );
}

export function PoolTag({ pool }: { pool: PoolRow }) {
  if (pool.draining) {
    return <Tag>{pool.drained ? "Drained" : "Draining"}</Tag>;
  }
  return pool.cordoned ? <Tag>Cordoned</Tag> : null;
}

export function ReplicaState({ replica }: { replica: ReplicaRow }) {
  return (
    <span class="inline">
      <Status state={replica.state} />
      {replica.state === "Rebuilding" && (
        <>
          <progress max={100} value={replica.rebuildPercent} aria-label={`Rebuild on ${replica.node}`} />
          {replica.rebuildPercent}%
        </>
      )}
    </span>
  );
}

/** One mark for each replica or shard that is wanted, filled if it is in sync. */
export function Redundancy({ have, want }: { have: number; want: number }) {
  return (
    <span class="inline">
      <span class="pips" aria-hidden="true">
        {Array.from({ length: Math.max(have, want) }, (_, at) => (
          <i key={at} class={at < have ? "" : "missing"} />
        ))}
      </span>
      {have}/{want}
    </span>
  );
}

type Space = Pick<Room, "capacityBytes" | "reservedBytes" | "usedBytes">;

const NEARLY_FULL = 0.85;

/** What is written, in front of what is promised to volumes. */
export function SpaceBar({ space }: { space: Space }) {
  const share = (part: number) => Math.min(1, part / Math.max(1, space.capacityBytes));
  const label = `${bytes(space.usedBytes)} used and ${bytes(space.reservedBytes)} reserved of ${bytes(space.capacityBytes)}`;
  return (
    <div
      class={`space ${share(space.usedBytes) >= NEARLY_FULL ? "full" : ""}`}
      role="img"
      aria-label={label}
      title={label}
    >
      <i class="reserved" style={{ width: `${100 * share(space.reservedBytes)}%` }} />
      <i class="used" style={{ width: `${100 * share(space.usedBytes)}%` }} />
    </div>
  );
}

export function SpaceLegend({ space }: { space: Space }) {
  return (
    <ul class="legend">
      <li>
        <i class="used" />
        {bytes(space.usedBytes)} used
      </li>
      <li>
        <i class="reserved" />
        {bytes(space.reservedBytes)} reserved
      </li>
      <li>of {bytes(space.capacityBytes)}</li>
    </ul>
  );
}
