import { useContext } from "preact/hooks";
import { ActionButton } from "../actions/ActionButton";
import { createPolicy, runPolicy } from "../actions/backupForms";
import { ClusterContext } from "../api/cluster";
import type { Items, PolicyRow } from "../api/types";
import { useLive } from "../api/useLive";
import { whole } from "../format";
import { Empty, Header, LoadedView } from "../parts/layout";
import { type Column, Table } from "../parts/Table";
import { Age, Message } from "../parts/text";
import { linkTo } from "../route";

const COLUMNS: Column<PolicyRow>[] = [
  {
    title: "Policy",
    kind: "text",
    cell: (policy) => (
      <>
        <a href={linkTo("policies", policy.name)}>{policy.name}</a>
        <small class="warning">
          <Message text={policy.message} />
        </small>
      </>
    ),
  },
  { title: "Schedule", cell: (policy) => policy.schedule },
  { title: "Destination", kind: "text", cell: (policy) => policy.destination || "Snapshots only" },
  { title: "Volumes", kind: "number", cell: (policy) => whole(policy.volumes) },
  { title: "Last backup", cell: (policy) => <Age time={policy.lastCopyAt} /> },
  {
    title: "Actions",
    kind: "actions",
    cell: (policy) => <ActionButton small of={`with ${policy.name}`} form={runPolicy(policy)} />,
  },
];

export function PoliciesView() {
  const { local } = useContext(ClusterContext);
  const live = useLive<Items<PolicyRow>>("policies");
  const show = ({ items }: Items<PolicyRow>) => (
    <>
      <Header title="Backup policies">
        <ActionButton primary form={createPolicy(local)} />
      </Header>
      <div class="card">
        {items.length > 0 ? (
          <Table label="Backup policies" columns={COLUMNS} rows={items} rowKey={(policy) => policy.name} />
        ) : (
          <Empty icon="backup" title="Nothing is backed up">
            <p>
              Replicas outlive a node, but not a mistake. A policy copies volumes to a bucket or a folder, on a
              schedule.
            </p>
          </Empty>
        )}
      </div>
    </>
  );
  return <LoadedView title="Backup policies" live={live} show={show} />;
}
