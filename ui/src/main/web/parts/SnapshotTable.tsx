import { ActionButton } from "../actions/ActionButton";
import { cloneSnapshot, deleteSnapshot, revertVolume } from "../actions/volumeForms";
import type { Page, SnapshotRow } from "../api/types";
import { bytes, NONE } from "../format";
import { Status } from "./status";
import { Pager, Table } from "./Table";
import { Age, Message, VolumeLink } from "./text";

function Origin({ snapshot }: { snapshot: SnapshotRow }) {
  const origin = [snapshot.policy && `policy ${snapshot.policy}`, snapshot.group && `group ${snapshot.group}`];
  return <small>{origin.filter(Boolean).join(", ")}</small>;
}

function Actions({ snapshot }: { snapshot: SnapshotRow }) {
  const ready = snapshot.phase === "Ready";
  return (
    <div class="buttons">
      {ready && <ActionButton small of={snapshot.name} form={cloneSnapshot(snapshot)} />}
      {ready && !snapshot.volumeDeleted && <ActionButton small of={snapshot.name} form={revertVolume(snapshot)} />}
      <ActionButton small of={snapshot.name} form={deleteSnapshot(snapshot)} />
    </div>
  );
}

export function SnapshotTable(props: { page: Page<SnapshotRow>; sort: string | undefined; volumes?: boolean }) {
  return (
    <>
      <Table
        label="Snapshots"
        rows={props.page.items}
        rowKey={(snapshot) => snapshot.name}
        sort={props.sort ?? "age"}
        columns={[
          {
            title: "Snapshot",
            sort: "name",
            kind: "text",
            cell: (snapshot) => (
              <>
                {snapshot.name}
                <Origin snapshot={snapshot} />
              </>
            ),
          },
          props.volumes === true && {
            title: "Volume",
            sort: "volume",
            kind: "text",
            cell: (snapshot) =>
              snapshot.volumeDeleted ? (
                `${snapshot.volume} (deleted)`
              ) : (
                <VolumeLink name={snapshot.volume} claim={snapshot.claim} />
              ),
          },
          {
            title: "Status",
            cell: (snapshot) => (
              <>
                <Status state={snapshot.phase} />
                <small>
                  <Message text={snapshot.message} />
                </small>
              </>
            ),
          },
          { title: "Taken", sort: "age", cell: (snapshot) => <Age time={snapshot.takenAt} /> },
          { title: "Size", kind: "number", cell: (snapshot) => (snapshot.takenAt ? bytes(snapshot.sizeBytes) : NONE) },
          {
            title: "Own data",
            sort: "own",
            kind: "number",
            cell: (snapshot) => (snapshot.ownBytes === null ? NONE : bytes(snapshot.ownBytes)),
          },
          { title: "Actions", kind: "actions", cell: (snapshot) => <Actions snapshot={snapshot} /> },
        ]}
      />
      <Pager page={props.page} />
    </>
  );
}
