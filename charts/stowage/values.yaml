# docs/operate/chart.md describes every value.

# No image is published. Build and push one with image/build, and name it here.
image:
  repository: stowage
  tag: "" # The chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

# Each rule makes pools on the nodes that it selects. Stowage never shrinks or deletes a pool by itself.
pools:
  - name: default
    file:
      size: 50% # Of the free space under node.poolDir, or a size such as 100Gi.
  # - name: ssd
  #   nodeSelector: {cloud.google.com/gke-local-nvme-ssd: "true"}
  #   devices: [/dev/disk/by-id/google-local-ssd-block*]
  #   ephemeral: true

storageClasses:
  - name: stowage-1
    replicas: 1
  - name: stowage-2
    replicas: 2
  - name: stowage-3
    replicas: 3
  # - name: stowage-4-2
  #   parity: "4+2" # Needs six nodes with pools.

# Settings that a claim can switch to while it is in use. Needs Kubernetes 1.34.
volumeAttributesClasses: []
  # - name: modest
  #   parameters: {replicas: "2", iopsLimit: "2000"}

snapshots:
  # auto: if the cluster has the VolumeSnapshot definitions when the chart is installed or upgraded.
  enabled: auto
  className: stowage
  deletionPolicy: Delete
  # VolumeGroupSnapshots. auto: if the cluster has their definitions in version v1.
  groups: auto
  # Tells backup tools which blocks of a snapshot are allocated or changed.
  metadata:
    enabled: false
    # A Secret of the type kubernetes.io/tls, for stowage-snapshot-metadata.NAMESPACE.svc.
    tlsSecretName: stowage-snapshot-metadata
    # The authority of that certificate, in PEM.
    caCert: ""

# Holds the drain of a node while it has a volume's last good copy.
drainGuard: true

# How long a node may be not ready before its pods are fenced and deleted, such as 15s.
deleteStuckPodsAfter: never

# Deletes the pods whose attachment has failed, if a controller will replace them.
restartFailedPods: false

# The servers of ReadWriteMany and ReadOnlyMany claims in filesystem mode. Their pods also take: nodeSelector,
# affinity, tolerations, podLabels, podAnnotations and priorityClassName.
nfs:
  enabled: true
  # Admitted by every server, for a network plugin that gives nodes' connections an address of no node.
  extraClientCidrs: []
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 1Gi}

# auto: moves replicas onto new nodes and off full pools. manual: only "stowage pool rebalance" does.
rebalance: manual

# How often each mounted filesystem gives its free space back to the pools, or never.
trimInterval: 7d

# Keeps pods off nodes without the node plugin, and tells the scheduler what room there is.
topology: true

# auto: if the cluster has OpenShift's security constraints when the chart is installed or upgraded.
openShift: auto

# For a namespace that denies traffic by default. An empty list of peers allows all.
networkPolicies:
  enabled: false
  nodeCidrs: []
  apiServerCidrs: []
  apiServerPorts: [443, 6443, 8443, 16443]
  metricsFrom: []
  snapshotMetadataFrom: []

# k0s: /var/lib/k0s/kubelet. MicroK8s: /var/snap/microk8s/common/var/lib/kubelet.
kubeletDir: /var/lib/kubelet

logLevel: info
logFormat: text

# For the Prometheus operator and Grafana's sidecar. The labels go on each of these objects.
monitoring:
  podMonitor: false
  rules: false
  dashboard: false
  labels: {}

tls:
  # Who keeps the certificate authority: operator, cert-manager, or external (you write the Secret stowage-ca).
  authority: operator
  # With cert-manager, the issuer above that authority, such as {kind: ClusterIssuer, name: root}. Empty: self-signed.
  issuerRef: {}
  certificateLifetime: 7d
  # Without TLS, whoever reaches a node's network can read and change every volume.
  enabled: true

backup:
  # Secrets in this namespace with credentials for a bucket, or keys to its backups. They need not exist yet.
  secrets: [stowage-backup]
  # For workload identity, such as sts.amazonaws.com: gives agents a token of the account stowage-node for it.
  tokenAudience: ""
  # Mounted at /backups in every agent, such as {hostPath: {path: /mnt/share/backups}}.
  volume: {}

crds:
  install: true

# GKE admits critical pods only to a namespace that has a quota for them.
criticalPodsQuota: true

# Each pod below also takes: affinity, tolerations, podLabels, podAnnotations, podSecurityContext and extraVolumes.
# Each container takes: securityContext, extraEnv and extraVolumeMounts.
node:
  nodeSelector: {}
  # CIDRs or interfaces, such as 10.1.0.0/24 or eth1, with commas between them. Empty: the node's own address.
  replicationNetwork: ""
  stateDir: /var/lib/stowage/state
  poolDir: /var/lib/stowage/pools
  extraPoolDirs: []
  # Lets an agent see a disk or a share that is mounted at one of your folders after it has started. Or None.
  mountPropagation: HostToContainer
  runDir: /run/stowage
  gateway: "" # The Service stowage-gateway.
  ports:
    iscsi: 3260
    replication: 9460
    agentHealth: 9461
    pluginHealth: 9462
    metrics: 9463
  agent:
    # The most data loops, from 1 to 32. auto is one for each core, up to 8. A loop starts when it gets work.
    loops: auto
    # auto, never or always: whether a loop polls for a moment before it sleeps.
    polling: auto
    javaOptions: -Xms32m -Xmx256m -XX:MaxDirectMemorySize=512m
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 1Gi}
  plugin:
    javaOptions: -Xmx64m -XX:TieredStopAtLevel=1
    resources:
      requests: {cpu: 10m, memory: 128Mi}

operator:
  replicas: 2
  nodeSelector: {}
  tolerations: []
  javaOptions: -Xmx384m
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 768Mi}

controller:
  replicas: 2
  nodeSelector: {}
  tolerations: []
  javaOptions: -Xmx192m -XX:TieredStopAtLevel=1
  resources:
    requests: {cpu: 10m, memory: 192Mi}
    limits: {memory: 512Mi}
  provisioner:
    image: registry.k8s.io/sig-storage/csi-provisioner:v6.3.0
    resources:
      requests: {cpu: 10m, memory: 32Mi}
  attacher:
    image: registry.k8s.io/sig-storage/csi-attacher:v4.12.0
    resources:
      requests: {cpu: 10m, memory: 32Mi}
  resizer:
    image: registry.k8s.io/sig-storage/csi-resizer:v2.2.1
    resources:
      requests: {cpu: 10m, memory: 32Mi}
  snapshotter:
    image: registry.k8s.io/sig-storage/csi-snapshotter:v8.6.0
    resources:
      requests: {cpu: 10m, memory: 32Mi}
  snapshotMetadata:
    image: registry.k8s.io/sig-storage/csi-snapshot-metadata:v1.1.0
    resources:
      requests: {cpu: 10m, memory: 32Mi}

# The drain guard's pods.
guard: {}

# Before an upgrade or a rollback changes anything, pulls the image onto every node.
prePull:
  enabled: true

# The pod of "helm test".
test: {}
