{{ include "stowage.account" (list . "controller") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stowage-controller
  labels: {{- include "stowage.labels" . | nindent 4 }}
rules:
  # The driver states wishes, and cannot touch a volume's record.
  - {apiGroups: [stowage.io], resources: [blockvolumes], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [stowage.io], resources: [blocksnapshots], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [stowage.io], resources: [storagepools], verbs: [get, list, watch]}
  - {apiGroups: [stowage.io], resources: [rangequeries], verbs: [get, create, update, delete]}
  # It replaces a failed attachment when a pod waits for the volume.
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  # The sidecars.
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, update]}
  - {apiGroups: [""], resources: [persistentvolumeclaims/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create, update, patch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, volumeattributesclasses, csinodes], verbs: [get, list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [get, list, watch, patch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments/status], verbs: [patch]}
  # The provisioner watches snapshots wherever the cluster has them, and holds one while it is being restored.
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots], verbs: [get, list, watch, update]}
  {{- if include "stowage.snapshots" . }}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotclasses], verbs: [get, list, watch]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotcontents], verbs: [get, list, watch, update, patch]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotcontents/status], verbs: [update, patch]}
  {{- end }}
  {{- if include "stowage.groupSnapshots" . }}
  - {apiGroups: [groupsnapshot.storage.k8s.io], resources: [volumegroupsnapshotclasses], verbs: [get, list, watch]}
  - {apiGroups: [groupsnapshot.storage.k8s.io], resources: [volumegroupsnapshotcontents], verbs: [get, list, watch, update, patch]}
  - {apiGroups: [groupsnapshot.storage.k8s.io], resources: [volumegroupsnapshotcontents/status], verbs: [update, patch]}
  {{- end }}
  {{- if include "stowage.snapshotMetadata" . }}
  # The sidecar checks that its caller may read the VolumeSnapshot.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [cbt.storage.k8s.io], resources: [snapshotmetadataservices], resourceNames: [csi.stowage.io], verbs: [get]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "stowage.metadata" (list . "stowage-controller") | nindent 2 }}
rules:
  # The provisioner reports capacity, and finds the owner of those reports through its own pod.
  - {apiGroups: [storage.k8s.io], resources: [csistoragecapacities], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  - {apiGroups: [apps], resources: [replicasets], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames:
      - csi-stowage-io
      - external-attacher-leader-csi-stowage-io
      - external-resizer-csi-stowage-io
      - external-snapshotter-leader-csi-stowage-io
    verbs: [get, update]
