import { ActionButton } from "../actions/ActionButton";
import { cordonPool, deletePool, drainPool, growPool } from "../actions/poolForms";
import type { Page, PoolDetail, ReplicaRow } from "../api/types";
import { useLive } from "../api/useLive";
import { bytes } from "../format";
import { Events } from "../parts/Events";
import { Load } from "../parts/Load";
import { Card, Facts, Header, LoadedView, Note } from "../parts/layout";
import { Problems } from "../parts/Problems";
import { PoolTag, ReplicaState, SpaceBar, SpaceLegend, Status } from "../parts/status";
import { Pager, Table } from "../parts/Table";
import { Message, VolumeLink } from "../parts/text";
import { type Route, withQuery } from "../route";

const PARENT: [string, string] = ["Pools", "#/pools"];

function Replicas({ page }: { page: Page<ReplicaRow> }) {
  return (
    <Card title="Replicas">
      {page.matching === 0 ? (
        <Note>No volume has a replica here.</Note>
      ) : (
        <Table
          label="Replicas"
          rows={page.items}
          rowKey={(replica) => replica.id}
          columns={[
            {
              title: "Volume",
              kind: "text",
              cell: (replica) => <VolumeLink name={replica.volume} claim={replica.claim} />,
            },
            page.items.some((replica) => replica.role) && { title: "Role", cell: (replica) => replica.role },
            { title: "State", cell: (replica) => <ReplicaState replica={replica} /> },
            page.items.some((replica) => replica.note) && {
              title: "Note",
              kind: "text",
              cell: (replica) => replica.note,
            },
            { title: "Reserved", kind: "number", cell: (replica) => bytes(replica.reservedBytes) },
          ]}
        />
      )}
      <Pager page={page} />
    </Card>
  );
}

export function PoolView({ route }: { route: Route }) {
  const path = `pools/${route.name}`;
  const live = useLive<PoolDetail>(withQuery(path, route.parameters));
  const show = ({ pool, ...detail }: PoolDetail) => (
    <>
      <Header
        title={pool.name}
        parent={PARENT}
        badges={
          <>
            <Status state={pool.phase} />
            <PoolTag pool={pool} />
          </>
        }
      >
        <ActionButton form={cordonPool(pool)} />
        <ActionButton form={drainPool(pool)} />
        {detail.fileSize && <ActionButton form={growPool(pool, detail.fileSize)} />}
        <ActionButton form={deletePool(pool)} />
      </Header>
      <Problems problems={detail.problems} />
      <div class="card">
        <Facts
          facts={{
            Node: pool.node,
            Note: pool.note && <Message text={pool.note} />,
            "Held by snapshots": bytes(detail.snapshotBytes),
            "May promise": `${detail.overcommitPercent}% of its capacity`,
            Labels: detail.labels,
            Path: detail.path,
          }}
        />
        <div class="tile">
          <SpaceBar space={pool} />
          <SpaceLegend space={pool} />
        </div>
      </div>
      <Load path={`${path}/load`} />
      <Replicas page={detail.replicas} />
      <Events of={path} />
    </>
  );
  return <LoadedView title={route.name} parent={PARENT} live={live} show={show} />;
}
