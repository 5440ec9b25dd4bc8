import { ActionButton } from "../actions/ActionButton";
import { deletePolicy, runPolicy } from "../actions/backupForms";
import type { CopyRow, Page, PolicyDetail } from "../api/types";
import { useLive } from "../api/useLive";
import { bytes, NONE } from "../format";
import { BackupTable } from "../parts/BackupTable";
import { Events } from "../parts/Events";
import { Card, Facts, Header, LoadedView, Note } from "../parts/layout";
import { Problems } from "../parts/Problems";
import { Tag } from "../parts/status";
import { Pager, Table } from "../parts/Table";
import { Age, Message, VolumeLink } from "../parts/text";
import { type Route, withQuery } from "../route";

const PARENT: [string, string] = ["Backup policies", "#/policies"];

function Copies({ page }: { page: Page<CopyRow> }) {
  return (
    <Card title="Volumes">
      {page.matching === 0 ? (
        <Note>It chooses no volume yet.</Note>
      ) : (
        <Table
          label="Volumes"
          rows={page.items}
          rowKey={(copy) => copy.volume}
          columns={[
            { title: "Volume", kind: "text", cell: (copy) => <VolumeLink name={copy.volume} claim={copy.claim} /> },
            { title: "Last snapshot", cell: (copy) => <Age time={copy.lastSnapshotAt} /> },
            { title: "Backed up as of", cell: (copy) => <Age time={copy.lastCopyOf} /> },
            page.items.some((copy) => copy.problem || copy.activity) && {
              title: "Note",
              kind: "text",
              cell: (copy) => <Message text={copy.problem || copy.activity} />,
            },
            { title: "Sent", kind: "number", cell: (copy) => (copy.lastBackup ? bytes(copy.uploadedBytes) : NONE) },
          ]}
        />
      )}
      <Pager page={page} />
    </Card>
  );
}

export function PolicyView({ route }: { route: Route }) {
  const path = `policies/${route.name}`;
  const live = useLive<PolicyDetail>(withQuery(path, route.parameters));
  const show = ({ policy, ...detail }: PolicyDetail) => (
    <>
      <Header title={policy.name} parent={PARENT} badges={policy.encrypted && <Tag>Encrypted</Tag>}>
        <ActionButton primary form={runPolicy(policy)} />
        <ActionButton form={deletePolicy(policy)} />
      </Header>
      <Problems problems={detail.problems} />
      <div class="card">
        <Facts
          facts={{
            Schedule: policy.schedule,
            Chooses: detail.selector.join("; ") || "All volumes",
            Keeps: `${detail.keep > 0 ? `The newest ${detail.keep}` : "All"}${detail.keepFor && `, up to the age ${detail.keepFor}`}`,
            Verifies: policy.destination && (detail.verifySchedule || "Never"),
            Destination: policy.destination || "Snapshots only",
          }}
        />
      </div>
      <Copies page={detail.copies} />
      {policy.destination && (
        <Card title="Backups">
          <BackupTable policy={policy} copies={detail.copies.items} />
        </Card>
      )}
      <Events of={path} />
    </>
  );
  return <LoadedView title={route.name} parent={PARENT} live={live} show={show} />;
}
