import { useContext } from "preact/hooks";
import { ActionButton } from "../actions/ActionButton";
import { createVolume } from "../actions/volumeForms";
import { ClusterContext } from "../api/cluster";
import type { VolumeList, VolumeRow } from "../api/types";
import { useLive } from "../api/useLive";
import { bytes, counted, NONE } from "../format";
import { Filter, Search } from "../parts/filters";
import { Empty, Header, LoadedView } from "../parts/layout";
import { Redundancy, VolumeStatus, VolumeTags } from "../parts/status";
import { type Column, Pager, Table } from "../parts/Table";
import { Age, Message, VolumeLink } from "../parts/text";
import { type Route, withQuery } from "../route";

export const VOLUME_PHASES = ["Faulted", "Degraded", "Pending", "Deleting", "Healthy"];

const COLUMNS: Column<VolumeRow>[] = [
  {
    title: "Volume",
    sort: "name",
    kind: "text",
    cell: (volume) => <VolumeLink name={volume.name} claim={volume.claim} />,
  },
  {
    title: "Status",
    sort: "status",
    kind: "text",
    cell: (volume) => (
      <>
        <span class="inline">
          <VolumeStatus volume={volume} />
          <VolumeTags volume={volume} />
        </span>
        <small>
          <Message text={volume.message} />
        </small>
      </>
    ),
  },
  { title: "Size", sort: "size", kind: "number", cell: (volume) => bytes(volume.sizeBytes) },
  {
    title: "Replicas",
    sort: "replicas",
    cell: (volume) => (
      <>
        <Redundancy have={volume.inSyncReplicas} want={volume.replicas} />
        {volume.shards > 0 && (
          <small>
            {volume.inSyncShards}/{volume.shards}&nbsp;shards
          </small>
        )}
      </>
    ),
  },
  { title: "Used on", sort: "node", kind: "text", cell: (volume) => volume.nodes.join(", ") || NONE },
  { title: "Created", sort: "age", cell: (volume) => <Age time={volume.createdAt} /> },
];

function Volumes({ list, route: { parameters } }: { list: VolumeList; route: Route }) {
  return (
    <>
      <div class="toolbar">
        <Search label="Search by name, claim or node" value={parameters.search} />
        {(list.namespaces.length > 0 || parameters.namespace) && (
          <Filter label="Namespace" parameter="namespace" value={parameters.namespace} choices={list.namespaces} />
        )}
        <Filter label="Status" parameter="phase" value={parameters.phase} choices={VOLUME_PHASES} />
        <span class="muted" role="status">
          {counted(list.matching, "volume")}
        </span>
      </div>
      {list.matching === 0 ? (
        <Empty icon="volume" title="No volume matches">
          <a href="#/volumes">Show all volumes</a>
        </Empty>
      ) : (
        <Table
          label="Volumes"
          columns={COLUMNS}
          rows={list.items}
          rowKey={(volume) => volume.name}
          sort={parameters.sort ?? "status"}
        />
      )}
      <Pager page={list} />
    </>
  );
}

export function VolumesView({ route }: { route: Route }) {
  const { local } = useContext(ClusterContext);
  const live = useLive<VolumeList>(withQuery("volumes", route.parameters));
  return (
    <LoadedView
      title="Volumes"
      live={live}
      show={(list) => (
        <>
          <Header title="Volumes">
            <ActionButton primary form={createVolume(local)} />
          </Header>
          <div class="card">
            {list.total === 0 ? (
              <Empty icon="volume" title="No volumes yet">
                <p>
                  {local ? (
                    <Message text="A volume is a replicated disk. 'stowage volume create data --size 1Gi' makes one." />
                  ) : (
                    "A PersistentVolumeClaim of one of Stowage's classes gets a volume, which shows here."
                  )}
                </p>
              </Empty>
            ) : (
              <Volumes list={list} route={route} />
            )}
          </div>
        </>
      )}
    />
  );
}
