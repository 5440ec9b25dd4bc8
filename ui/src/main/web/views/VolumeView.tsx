import { useContext } from "preact/hooks";
import { ActionButton } from "../actions/ActionButton";
import { createPolicy, runPolicy } from "../actions/backupForms";
import { cloneVolume, deleteVolume, growVolume, scrubVolume, setReplicas, takeSnapshot } from "../actions/volumeForms";
import { ClusterContext } from "../api/cluster";
import type { Page, SnapshotRow, VolumeDetail } from "../api/types";
import { useLive } from "../api/useLive";
import { bytes, counted } from "../format";
import { BackupTable } from "../parts/BackupTable";
import { Events } from "../parts/Events";
import { Load } from "../parts/Load";
import { Card, Facts, Header, Loaded, LoadedView, Note } from "../parts/layout";
import { Problems } from "../parts/Problems";
import { SnapshotTable } from "../parts/SnapshotTable";
import { Redundancy, ReplicaState, Status, VolumeStatus, VolumeTags } from "../parts/status";
import { Table } from "../parts/Table";
import { Age, Message } from "../parts/text";
import { linkTo, type Route, withQuery } from "../route";

const PARENT: [string, string] = ["Volumes", "#/volumes"];

function Summary({ detail }: { detail: VolumeDetail }) {
  const { volume, failuresTolerated, nfs } = detail;
  return (
    <div class="card">
      <Facts
        facts={{
          Size: bytes(volume.sizeBytes),
          "Replicas in sync": <Redundancy have={volume.inSyncReplicas} want={volume.replicas} />,
          "Shards in sync": volume.shards > 0 && <Redundancy have={volume.inSyncShards} want={volume.shards} />,
          "Can lose":
            failuresTolerated !== null && (failuresTolerated === 0 ? "No node" : counted(failuresTolerated, "node")),
          "Used on": volume.nodes.join(", ") || "Not attached",
          Created: <Age time={volume.createdAt} />,
          "Last scrub": detail.lastScrubAt ? (
            <>
              <Age time={detail.lastScrubAt} />
              <small>{detail.lastScrub}</small>
            </>
          ) : (
            "Never"
          ),
          Volume: volume.claim && volume.name,
          "Cloned from": detail.source,
          "Waits to be folded": detail.unfoldedBytes !== null && bytes(detail.unfoldedBytes),
          Limits: detail.limits,
          "NFS server": nfs && (
            <>
              {nfs.pod} at {nfs.address}
              <small>{nfs.ready ? "ready" : `not ready: ${nfs.message}`}</small>
            </>
          ),
        }}
      />
    </div>
  );
}

function Replicas({ detail: { volume, replicas } }: { detail: VolumeDetail }) {
  const title = volume.shards > 0 ? "Replicas and shards" : "Replicas";
  // With parity, the number of replicas is fixed.
  return (
    <Card title={title} aside={!volume.parity && <ActionButton small form={setReplicas(volume)} />}>
      {replicas.length === 0 ? (
        <Note>None is placed yet.</Note>
      ) : (
        <Table
          label={title}
          rows={replicas}
          rowKey={(replica) => replica.id}
          columns={[
            { title: "Node", cell: (replica) => replica.node },
            { title: "Pool", cell: (replica) => <a href={linkTo("pools", replica.pool)}>{replica.pool}</a> },
            volume.shards > 0 && { title: "Role", cell: (replica) => replica.role },
            { title: "State", cell: (replica) => <ReplicaState replica={replica} /> },
            replicas.some((replica) => replica.note) && {
              title: "Note",
              kind: "text",
              cell: (replica) => replica.note,
            },
            { title: "Reserved", kind: "number", cell: (replica) => bytes(replica.reservedBytes) },
          ]}
        />
      )}
    </Card>
  );
}

function Sharing({ detail: { users } }: { detail: VolumeDetail }) {
  return (
    <Card title="Shared with">
      {users.length === 0 ? (
        <Note>It is attached to no node.</Note>
      ) : (
        <Table
          label="Shared with"
          rows={users}
          rowKey={(user) => `${user.node} ${user.role}`}
          columns={[
            { title: "Node", cell: (user) => user.node },
            { title: "Role", cell: (user) => user.role },
            { title: "Access", cell: (user) => (user.readOnly ? "read-only" : "read-write") },
            { title: "State", cell: (user) => <Status state={user.state} /> },
          ]}
        />
      )}
    </Card>
  );
}

function Snapshots({ detail, route }: { detail: VolumeDetail; route: Route }) {
  const live = useLive<Page<SnapshotRow>>(withQuery("snapshots", { ...route.parameters, volume: detail.volume.name }));
  const held = detail.snapshotBytes !== null && (
    <span class="muted">
      They hold {bytes(detail.snapshotBytes)} {detail.volume.parity ? "before redundancy" : "on each replica"}
    </span>
  );
  return (
    <Card title="Snapshots" aside={held}>
      <Loaded live={live}>
        {(page) =>
          page.matching === 0 ? <Note>No snapshots.</Note> : <SnapshotTable page={page} sort={route.parameters.sort} />
        }
      </Loaded>
    </Card>
  );
}

function Backups({ detail }: { detail: VolumeDetail }) {
  const { local } = useContext(ClusterContext);
  const backedUp = detail.policies.filter(({ policy }) => policy.destination);
  return (
    <Card
      title="Backups"
      aside={backedUp.length === 0 && <ActionButton small form={createPolicy(local, detail.volume.name)} />}
    >
      {backedUp.length === 0 && <Note>No policy backs this volume up.</Note>}
      {backedUp.map(({ policy, copy }) => (
        <div key={policy.name}>
          <div class="toolbar spread">
            <p>
              Policy <a href={linkTo("policies", policy.name)}>{policy.name}</a> copies it to {policy.destination}
              <small>
                <Message text={copy?.problem || copy?.activity || ""} />
              </small>
            </p>
            <ActionButton small of={`with ${policy.name}`} form={runPolicy(policy)} />
          </div>
          <BackupTable policy={policy} copies={copy ? [copy] : []} volume={detail.volume.name} volumeId={detail.id} />
        </div>
      ))}
    </Card>
  );
}

export function VolumeView({ route }: { route: Route }) {
  const { local } = useContext(ClusterContext);
  const path = `volumes/${route.name}`;
  const live = useLive<VolumeDetail>(path);
  const show = (detail: VolumeDetail) => {
    const { volume } = detail;
    const badges = (
      <>
        <VolumeStatus volume={volume} />
        <VolumeTags volume={volume} />
      </>
    );
    return (
      <>
        <Header title={volume.claim || volume.name} parent={PARENT} badges={badges}>
          <ActionButton primary form={takeSnapshot(volume, local)} />
          <ActionButton form={cloneVolume(volume)} />
          <ActionButton form={growVolume(volume)} />
          <ActionButton form={scrubVolume(volume)} />
          <ActionButton form={deleteVolume(volume)} />
        </Header>
        <Problems problems={detail.problems} />
        <Summary detail={detail} />
        <Replicas detail={detail} />
        {volume.shared && <Sharing detail={detail} />}
        <Load path={`${path}/load`} />
        <Snapshots detail={detail} route={route} />
        <Backups detail={detail} />
        <Events of={path} />
      </>
    );
  };
  return <LoadedView title={route.name} parent={PARENT} live={live} show={show} />;
}
