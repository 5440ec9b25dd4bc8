import type { SnapshotRow, VolumeRow } from "../api/types";
import { bytes } from "../format";
import { type ActionForm, type Field, REDUNDANCY_FIELDS, replicasField, SIZE_HINT } from "./form";

const CLONE_FIELDS: Field[] = [
  { name: "name", label: "Name", hint: "The name of the new volume." },
  { name: "size", label: "Size", hint: "Without it, the clone has the size of its source.", optional: true },
];

export function createVolume(local: boolean): ActionForm {
  return {
    action: "create-volume",
    verb: "Create volume",
    title: "Create a volume",
    about: local ? "" : "This volume gets no claim. For a pod, create a PersistentVolumeClaim instead.",
    fields: [
      { name: "name", label: "Name", hint: "Lower-case letters, digits and dashes." },
      { name: "size", label: "Size", hint: SIZE_HINT, value: "1Gi" },
      ...REDUNDANCY_FIELDS,
      { name: "shared", label: "Let several nodes attach it at once", checkbox: true },
    ],
  };
}

export function growVolume(volume: VolumeRow): ActionForm {
  return {
    action: "grow-volume",
    verb: "Grow",
    title: `Grow ${volume.claim || volume.name}`,
    about: `It has ${bytes(volume.sizeBytes)}, and cannot shrink again.${
      volume.claim && ` To grow its filesystem too, raise the size of the claim ${volume.claim} instead.`
    }`,
    fixed: { volume: volume.name },
    fields: [{ name: "size", label: "New size", hint: SIZE_HINT }],
  };
}

export function setReplicas(volume: VolumeRow): ActionForm {
  return {
    action: "set-replicas",
    verb: "Change replicas",
    title: `Change the replicas of ${volume.claim || volume.name}`,
    about: "The volume stays in use while replicas are built or removed.",
    fixed: { volume: volume.name },
    fields: [replicasField(volume.replicas)],
  };
}

export function takeSnapshot(volume: VolumeRow, local: boolean): ActionForm {
  const now = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return {
    action: "create-snapshot",
    verb: "Take snapshot",
    title: `Take a snapshot of ${volume.claim || volume.name}`,
    fixed: { volume: volume.name },
    fields: [
      { name: "name", label: "Name", value: `${volume.name}-${now}` },
      { name: "freeze", label: "Freeze its filesystem meanwhile", checkbox: true, when: () => !local },
    ],
  };
}

export function cloneVolume(volume: VolumeRow): ActionForm {
  return {
    action: "clone-volume",
    verb: "Clone",
    title: `Clone ${volume.claim || volume.name}`,
    about: "The new volume starts with the content that this one has now.",
    fixed: { volume: volume.name },
    fields: CLONE_FIELDS,
  };
}

export function scrubVolume(volume: VolumeRow): ActionForm {
  return {
    action: "scrub-volume",
    verb: "Scrub",
    title: `Scrub ${volume.claim || volume.name}`,
    about: "This checks every block of every replica, and repairs the bad ones. The volume stays in use.",
    fixed: { volume: volume.name },
  };
}

export function deleteVolume(volume: VolumeRow): ActionForm {
  return {
    action: "delete-volume",
    verb: "Delete",
    title: `Delete ${volume.claim || volume.name}`,
    fixed: { volume: volume.name },
    losesData: true,
    leaveTo: "#/volumes",
  };
}

export function cloneSnapshot(snapshot: SnapshotRow): ActionForm {
  return {
    action: "clone-volume",
    verb: "Clone",
    title: `Clone ${snapshot.name}`,
    about: "The new volume starts with the content of the snapshot.",
    fixed: { snapshot: snapshot.name },
    fields: CLONE_FIELDS,
  };
}

export function revertVolume(snapshot: SnapshotRow): ActionForm {
  return {
    action: "revert-volume",
    verb: "Revert",
    title: `Revert ${snapshot.claim || snapshot.volume} to ${snapshot.name}`,
    fixed: { volume: snapshot.volume, snapshot: snapshot.name },
    losesData: true,
  };
}

export function deleteSnapshot(snapshot: SnapshotRow): ActionForm {
  return {
    action: "delete-snapshot",
    verb: "Delete",
    title: `Delete snapshot ${snapshot.name}${snapshot.claim && ` of ${snapshot.claim}`}`,
    fixed: { snapshot: snapshot.name },
    losesData: true,
  };
}
