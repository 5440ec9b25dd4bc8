import { useContext } from "preact/hooks";
import { ActionButton } from "../actions/ActionButton";
import { createVolume } from "../actions/volumeForms";
import { ClusterContext } from "../api/cluster";
import type { Overview } from "../api/types";
import { useLive } from "../api/useLive";
import { bytes, counted, whole } from "../format";
import { Icon, type IconName } from "../parts/Icon";
import { Load } from "../parts/Load";
import { Card, Header, LoadedView } from "../parts/layout";
import { Problems } from "../parts/Problems";
import { SpaceBar, SpaceLegend, toneOf } from "../parts/status";
import { Pager } from "../parts/Table";
import { type Route, withQuery } from "../route";
import { ClusterMap } from "./ClusterMap";
import { VOLUME_PHASES } from "./VolumesView";

const PROBLEM_ROWS = 5;

function volumeCount(overview: Overview): number {
  return Object.values(overview.volumesByPhase).reduce((sum, count) => sum + count, 0);
}

/** The answer to "is my data safe?". It claims nothing while the cluster is lost. */
function useVerdict(overview: Overview): [tone: IconName, text: string] {
  const { outage, worst, warnings } = useContext(ClusterContext);
  const { Faulted = 0, Degraded = 0, Pending = 0 } = overview.volumesByPhase;
  if (outage) {
    return ["notice", "Not known now"];
  }
  if (Faulted > 0) {
    return ["critical", `${counted(Faulted, "volume")} faulted`];
  }
  if (worst === "critical") {
    return ["critical", "Data is at risk"];
  }
  if (Degraded > 0) {
    return ["warning", `${counted(Degraded, "volume")} degraded`];
  }
  if (worst === "warning") {
    return ["warning", "Needs attention"];
  }
  if (volumeCount(overview) === 0) {
    return ["notice", "No volumes yet"];
  }
  if (Pending > 0) {
    return ["notice", `${counted(Pending, "volume")} pending`];
  }
  // A healthy volume with one replica is lost with its node, and what could not be read may hide a claim without data.
  return [
    "good",
    overview.singleCopyVolumes > 0 || warnings.length > 0 ? "All volumes are healthy" : "Your data is safe",
  ];
}

function Safety({ overview }: { overview: Overview }) {
  const [tone, text] = useVerdict(overview);
  const total = volumeCount(overview);
  const phases = VOLUME_PHASES.map((phase) => ({ phase, count: overview.volumesByPhase[phase] ?? 0 })).filter(
    ({ count }) => count > 0,
  );
  return (
    <Card title="Safety">
      <div class="tile">
        <p class={`headline ${tone}`}>
          <Icon name={tone} />
          {text}
        </p>
        <div class="phases" aria-hidden="true">
          {phases.map(({ phase, count }) => (
            <i key={phase} class={toneOf(phase)} style={{ flexGrow: count }} />
          ))}
        </div>
        <ul class="legend">
          {phases.map(({ phase, count }) => (
            <li key={phase}>
              <i class={toneOf(phase)} />
              <a href={withQuery("#/volumes", { phase })}>
                {whole(count)} {phase.toLowerCase()}
              </a>
            </li>
          ))}
          {overview.singleCopyVolumes > 0 && (
            <li>
              <a href="#/volumes?sort=replicas">{whole(overview.singleCopyVolumes)} with one copy</a>
            </li>
          )}
          <li>
            {total === 0 ? (
              "Nothing is stored."
            ) : (
              <a href="#/policies">
                {whole(overview.backedUpVolumes)} of {whole(total)} in a backup policy
              </a>
            )}
          </li>
        </ul>
      </div>
    </Card>
  );
}

function Capacity({ overview: { room } }: { overview: Overview }) {
  const replicas = counted(room.replicas, "replica");
  return (
    <Card title="Capacity">
      <div class="tile">
        <p class="headline">
          {room.largestVolumeBytes > 0 ? bytes(room.largestVolumeBytes, Math.floor) : "No room"}
          <span>
            {room.largestVolumeBytes > 0
              ? `is the largest new volume with ${replicas}`
              : `for a new volume with ${replicas}`}
          </span>
        </p>
        <SpaceBar space={room} />
        <SpaceLegend space={room} />
      </div>
    </Card>
  );
}

export function OverviewView({ route }: { route: Route }) {
  const { local } = useContext(ClusterContext);
  const live = useLive<Overview>(
    withQuery("overview", { offset: route.parameters.offset ?? "", limit: String(PROBLEM_ROWS) }),
  );
  return (
    <LoadedView
      title="Overview"
      live={live}
      show={(overview) => (
        <>
          <Header title="Overview">
            <ActionButton primary form={createVolume(local)} />
          </Header>
          <div class="columns">
            <Safety overview={overview} />
            <Capacity overview={overview} />
          </div>
          {overview.problems.matching > 0 && (
            <Card title="Needs attention" aside={<span class="muted">Worst first</span>}>
              <Problems problems={overview.problems.items} subjects />
              <Pager page={overview.problems} rows={PROBLEM_ROWS} />
            </Card>
          )}
          <ClusterMap nodes={overview.nodes} />
          <Load path="load" />
        </>
      )}
    />
  );
}
