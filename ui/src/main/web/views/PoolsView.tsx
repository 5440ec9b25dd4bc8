import { ActionButton } from "../actions/ActionButton";
import { REBALANCE } from "../actions/poolForms";
import type { Items, PoolRow } from "../api/types";
import { useLive } from "../api/useLive";
import { bytes, whole } from "../format";
import { Empty, Header, LoadedView } from "../parts/layout";
import { SpaceBar, Status } from "../parts/status";
import { type Column, Table } from "../parts/Table";
import { Message } from "../parts/text";
import { linkTo } from "../route";

const COLUMNS: Column<PoolRow>[] = [
  { title: "Pool", kind: "text", cell: (pool) => <a href={linkTo("pools", pool.name)}>{pool.name}</a> },
  { title: "Node", kind: "text", cell: (pool) => pool.node },
  {
    title: "Status",
    kind: "text",
    cell: (pool) => (
      <>
        <Status state={pool.phase} />
        <small>
          <Message text={pool.note} />
        </small>
      </>
    ),
  },
  { title: "Space", cell: (pool) => <SpaceBar space={pool} /> },
  { title: "Used", kind: "number", cell: (pool) => bytes(pool.usedBytes) },
  { title: "Reserved", kind: "number", cell: (pool) => bytes(pool.reservedBytes) },
  { title: "Capacity", kind: "number", cell: (pool) => bytes(pool.capacityBytes) },
  { title: "Replicas", kind: "number", cell: (pool) => whole(pool.replicas) },
];

export function PoolsView() {
  const live = useLive<Items<PoolRow>>("pools");
  const show = ({ items }: Items<PoolRow>) => (
    <>
      <Header title="Pools">{items.length > 0 && <ActionButton form={REBALANCE} />}</Header>
      <div class="card">
        {items.length > 0 ? (
          <Table label="Pools" columns={COLUMNS} rows={items} rowKey={(pool) => pool.name} />
        ) : (
          <Empty icon="pool" title="No pools">
            <p>
              <Message text="A pool is a disk or a file that holds replicas. 'stowage doctor' says why there is none." />
            </p>
          </Empty>
        )}
      </div>
    </>
  );
  return <LoadedView title="Pools" live={live} show={show} />;
}
