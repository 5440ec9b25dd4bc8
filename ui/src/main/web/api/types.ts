// What the API answers. Each type has its twin among the server's records.

export type Severity = "critical" | "warning" | "notice";

export interface Items<T> {
  items: T[];
}

export interface Page<T> extends Items<T> {
  matching: number;
  offset: number;
}

export interface Job {
  id: number;
  title: string;
  startedAt: string;
  state: "RUNNING" | "DONE" | "FAILED";
  message: string;
}

export interface Plan {
  title: string;
  consequence: string;
  nameToType: string;
  uids: string;
}

export interface Heartbeat {
  name: string;
  local: boolean;
  actions: string[];
  outage: string;
  seenAt: string;
  warnings: string[];
  problems: number;
  worst: Severity | "";
  jobs: Job[];
}

export interface Problem {
  severity: Severity;
  subject: string;
  reason: string;
  next: string;
  claim?: string;
}

export interface Room {
  capacityBytes: number;
  reservedBytes: number;
  usedBytes: number;
  largestVolumeBytes: number;
  replicas: number;
}

export interface PoolBox {
  pool: PoolRow;
  replicas: ReplicaRow[];
  moreReplicas: number;
}

export interface NodeBox {
  name: string;
  connected: boolean;
  pools: PoolBox[];
}

export interface Overview {
  problems: Page<Problem>;
  volumesByPhase: Record<string, number>;
  singleCopyVolumes: number;
  backedUpVolumes: number;
  room: Room;
  nodes: NodeBox[];
}

export interface VolumeRow {
  name: string;
  claim: string;
  phase: string;
  sizeBytes: number;
  replicas: number;
  inSyncReplicas: number;
  parity: string;
  shards: number;
  inSyncShards: number;
  nodes: string[];
  shared: boolean;
  encrypted: boolean;
  createdAt: string;
  severity: Severity | "";
  message: string;
}

export interface VolumeList extends Page<VolumeRow> {
  total: number;
  namespaces: string[];
}

export interface ReplicaRow {
  id: string;
  volume: string;
  claim: string;
  node: string;
  pool: string;
  role: string;
  state: string;
  rebuildPercent: number;
  reservedBytes: number;
  note: string;
}

export interface VolumeDetail {
  volume: VolumeRow;
  id: string;
  problems: Problem[];
  replicas: ReplicaRow[];
  users: { node: string; role: string; readOnly: boolean; state: string }[];
  nfs: { pod: string; address: string; ready: boolean; message: string } | null;
  failuresTolerated: number | null;
  snapshotBytes: number | null;
  unfoldedBytes: number | null;
  lastScrubAt: string;
  lastScrub: string;
  limits: string;
  source: string;
  policies: { policy: PolicyRow; copy: CopyRow | null }[];
}

export interface SnapshotRow {
  name: string;
  volume: string;
  claim: string;
  volumeDeleted: boolean;
  phase: string;
  takenAt: string;
  sizeBytes: number;
  ownBytes: number | null;
  policy: string;
  group: string;
  message: string;
}

export interface PoolRow {
  name: string;
  node: string;
  phase: string;
  capacityBytes: number;
  reservedBytes: number;
  usedBytes: number;
  replicas: number;
  cordoned: boolean;
  draining: boolean;
  drained: boolean;
  note: string;
}

export interface PoolDetail {
  pool: PoolRow;
  path: string;
  fileSize: string;
  labels: string;
  overcommitPercent: number;
  snapshotBytes: number;
  problems: Problem[];
  replicas: Page<ReplicaRow>;
}

export interface PolicyRow {
  name: string;
  schedule: string;
  destination: string;
  encrypted: boolean;
  volumes: number;
  lastCopyAt: string;
  message: string;
}

export interface CopyRow {
  volume: string;
  claim: string;
  lastSnapshotAt: string;
  lastBackup: string;
  lastCopyOf: string;
  uploadedBytes: number;
  activity: string;
  problem: string;
}

export interface PolicyDetail {
  policy: PolicyRow;
  selector: string[];
  keep: number;
  keepFor: string;
  verifySchedule: string;
  problems: Problem[];
  copies: Page<CopyRow>;
}

export interface BackupEntry {
  volume: string;
  volumeId: string;
  id: string;
  takenAt: string;
  sizeBytes: number;
  claim: string;
  problem: string;
}

export interface EventRow {
  time: string;
  warning: boolean;
  reason: string;
  message: string;
}

export interface LoadPoint {
  time: number;
  readIops: number;
  writeIops: number;
  readBytes: number;
  writeBytes: number;
  readLatency: number;
  writeLatency: number;
}

export interface LoadSeries {
  points: LoadPoint[];
  busiest: { name: string; claim: string }[];
  activity: string;
  gaps: string[];
}
