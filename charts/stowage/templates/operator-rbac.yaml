{{ include "stowage.account" (list . "operator") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stowage-operator
  labels: {{- include "stowage.labels" . | nindent 4 }}
rules:
  # It makes volumes for restores and to hold a deleted volume's snapshots, and snapshots for clones, policies and standbys.
  - {apiGroups: [stowage.io], resources: [blockvolumes, blocksnapshots], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [stowage.io], resources: [storagepools], verbs: [get, list, watch, create, update]}
  - {apiGroups: [stowage.io], resources: [blockvolumes/status, blocksnapshots/status, storagepools/status], verbs: [update]}
  - {apiGroups: [stowage.io], resources: [backuppolicies, backuprestores], verbs: [get, list, watch]}
  - {apiGroups: [stowage.io], resources: [backuppolicies/status, backuprestores/status], verbs: [update]}
  - {apiGroups: [stowage.io], resources: [rangequeries], verbs: [get, list, watch, delete]}
  - {apiGroups: [stowage.io], resources: [rangequeries/status], verbs: [update]}
  # Backup policies choose volumes by their claims, and group those of one pod.
  - {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  {{- if .Values.tls.enabled }}
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  {{- end }}
  {{- if or (ne .Values.deleteStuckPodsAfter "never") .Values.restartFailedPods }}
  - {apiGroups: [""], resources: [pods], verbs: [list, delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [get]}
  {{- end }}
  {{- if include "stowage.nfs" . }}
  # The admission policy stowage-nfs limits what these may be, and which it may delete.
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, create, delete]}
  {{- end }}
  {{- if or (ne .Values.deleteStuckPodsAfter "never") (include "stowage.nfs" .) }}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list, delete]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "stowage.metadata" (list . "stowage-operator") | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [stowage-operator], verbs: [get, update, patch]}
  {{- if .Values.tls.enabled }}
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [stowage-ca], verbs: [get, list, watch, update]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [stowage-ca], verbs: [get, list, watch]}
  {{- if eq .Values.tls.authority "operator" }}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [stowage-ca], verbs: [update]}
  {{- end }}
  {{- end }}
  {{- if include "stowage.nfs" . }}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [services], verbs: [get, list, watch, create]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, create, delete]}
  - {apiGroups: [""], resources: [podtemplates], resourceNames: [stowage-nfs], verbs: [get]}
  {{- end }}
  {{- if .Values.drainGuard }}
  # The admission policy stowage-drain-guard limits what these pods may be.
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, create, delete]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch, create, delete]}
  - {apiGroups: [""], resources: [podtemplates], resourceNames: [stowage-drain-guard], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [stowage-drains], verbs: [get, update]}
  {{- end }}
