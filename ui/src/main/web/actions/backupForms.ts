import type { BackupEntry, PolicyRow } from "../api/types";
import { counted } from "../format";
import { type ActionForm, type Field, REDUNDANCY_FIELDS } from "./form";

const toBucket: Field["when"] = (values) => values.to?.startsWith("s3://") ?? false;
const withClaim: Field["when"] = (values) => Boolean(values.claim);

export function createPolicy(local: boolean, volume = ""): ActionForm {
  return {
    action: "create-policy",
    verb: "Create policy",
    title: "Create a backup policy",
    about: "Each of its volumes gets a first snapshot at once, and then one by the schedule.",
    fields: [
      { name: "name", label: "Name" },
      {
        name: "schedule",
        label: "Schedule",
        hint: "A period such as 15m or 1d, five cron fields, or never.",
        value: "1d",
      },
      {
        name: "to",
        label: "Destination",
        hint: "s3://BUCKET/PREFIX, or a folder's absolute path. Without it, the policy only takes snapshots.",
        optional: true,
      },
      { name: "endpoint", label: "S3 server", hint: "Without it, Amazon's.", optional: true, when: toBucket },
      { name: "region", label: "Region", optional: true, when: toBucket },
      {
        name: "credentials",
        label: local ? "Credentials file" : "Credentials Secret",
        hint: "It sets AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
        when: toBucket,
      },
      {
        name: "key",
        label: local ? "Key file" : "Key Secret",
        hint: "It encrypts the backups.",
        optional: true,
        when: (values) => Boolean(values.to),
      },
      {
        name: "volumes",
        label: "Volumes",
        hint: "Names between commas. Without any, all volumes.",
        value: volume,
        optional: true,
      },
      {
        name: "namespaces",
        label: "Namespaces",
        hint: "Only the claims in these.",
        optional: true,
        when: () => !local,
      },
      { name: "keep", label: "Keep", hint: "How many to keep of each volume.", value: "7" },
    ],
  };
}

export function runPolicy(policy: PolicyRow): ActionForm {
  const copies = policy.destination && `, and copies that to ${policy.destination}`;
  return {
    action: "run-policy",
    verb: policy.destination ? "Back up now" : "Run now",
    title: `Run policy ${policy.name}`,
    about: `It chooses ${counted(policy.volumes, "volume")}. This takes a snapshot of each${copies}. It counts towards what the policy keeps, so the oldest may be removed.`,
    fixed: { policy: policy.name },
  };
}

export function deletePolicy(policy: PolicyRow): ActionForm {
  return {
    action: "delete-policy",
    verb: "Delete",
    title: `Delete policy ${policy.name}`,
    fixed: { policy: policy.name },
    losesData: true,
    leaveTo: "#/policies",
  };
}

export function restoreBackup(policy: PolicyRow, backup: BackupEntry, local: boolean): ActionForm {
  return {
    action: "restore",
    verb: "Restore",
    title: `Restore ${backup.claim || backup.volume}`,
    about: `This makes a new volume from the backup ${backup.id}, and overwrites none.`,
    fixed: { policy: policy.name, volume: backup.volume, volumeId: backup.volumeId, backup: backup.id },
    fields: [
      { name: "name", label: "Name", hint: "The name of the new volume.", value: `${backup.volume}-restored` },
      ...REDUNDANCY_FIELDS,
      {
        name: "claim",
        label: "Claim",
        hint: "NAMESPACE/NAME of a new claim for it.",
        optional: true,
        when: () => !local,
      },
      {
        name: "storageClass",
        label: "StorageClass",
        hint: "Without it, stowage-REPLICAS, or stowage-K-M with parity.",
        optional: true,
        when: withClaim,
      },
      { name: "block", label: "Give the claim the mode Block", checkbox: true, when: withClaim },
      { name: "readWriteMany", label: "Make the claim ReadWriteMany", checkbox: true, when: withClaim },
    ],
  };
}
