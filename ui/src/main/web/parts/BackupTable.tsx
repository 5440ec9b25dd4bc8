import { useContext } from "preact/hooks";
import { ActionButton } from "../actions/ActionButton";
import { restoreBackup } from "../actions/backupForms";
import { ClusterContext } from "../api/cluster";
import type { BackupEntry, CopyRow, Items, PolicyRow } from "../api/types";
import { useLive } from "../api/useLive";
import { bytes, NONE } from "../format";
import { withQuery } from "../route";
import { Note } from "./layout";
import { Table } from "./Table";
import { Age, Message } from "./text";

/** Each list costs requests to the bucket, so it is read seldom, and at once when a volume has a new backup. */
const PAUSE_MILLIS = 60_000;

/** The server lists no more. */
const BACKUPS_MAX = 100;

/** What the policy's status knows, for a destination that this machine cannot reach. */
function lastBackups(copies: CopyRow[]): BackupEntry[] {
  return copies
    .filter((copy) => copy.lastBackup)
    .map((copy) => ({
      volume: copy.volume,
      volumeId: "",
      id: copy.lastBackup,
      takenAt: copy.lastCopyOf,
      sizeBytes: 0,
      claim: copy.claim,
      problem: "",
    }));
}

/** A policy's backups: of one volume, or of all. */
export function BackupTable({
  policy,
  copies,
  volume = "",
  volumeId = "",
}: {
  policy: PolicyRow;
  copies: CopyRow[];
  volume?: string;
  volumeId?: string;
}) {
  const { local } = useContext(ClusterContext);
  const path = withQuery(`policies/${policy.name}/backups`, { volume });
  const live = useLive<Items<BackupEntry>>(path, PAUSE_MILLIS, copies.map((copy) => copy.lastBackup).join());
  const backups = live.error ? lastBackups(copies) : live.data?.items;
  return (
    <>
      {backups && backups.length > 0 && (
        <Table
          label={`Backups of policy ${policy.name}`}
          rows={backups}
          rowKey={(backup) => `${backup.volume} ${backup.volumeId} ${backup.id}`}
          columns={[
            {
              title: "Backup",
              kind: "text",
              cell: (backup) => (
                <>
                  {backup.id}
                  {volumeId && backup.volumeId && backup.volumeId !== volumeId && (
                    <small>of another volume that had this name</small>
                  )}
                  <small>{backup.problem}</small>
                </>
              ),
            },
            volume === "" && { title: "Volume", kind: "text", cell: (backup) => backup.claim || backup.volume },
            { title: "Taken", cell: (backup) => <Age time={backup.takenAt} /> },
            {
              title: "Size",
              kind: "number",
              cell: (backup) => (backup.sizeBytes > 0 ? bytes(backup.sizeBytes) : NONE),
            },
            {
              title: "Actions",
              kind: "actions",
              cell: (backup) => (
                <ActionButton
                  small
                  of={`${backup.volume} from ${backup.id}`}
                  form={restoreBackup(policy, backup, local)}
                />
              ),
            },
          ]}
        />
      )}
      {live.error ? (
        <Note>
          Only the last backup of a volume is known here: <Message text={live.error.message} />
        </Note>
      ) : !backups ? (
        <Note>Loading…</Note>
      ) : backups.length === 0 ? (
        <Note>No backup yet.</Note>
      ) : (
        backups.length >= BACKUPS_MAX && (
          <Note>
            These are the newest {BACKUPS_MAX}. <code>stowage backup list --policy {policy.name}</code> lists all.
          </Note>
        )
      )}
    </>
  );
}
