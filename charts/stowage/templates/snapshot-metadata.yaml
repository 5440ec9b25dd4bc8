{{- if include "stowage.snapshotMetadata" . }}
{{- if not (include "stowage.snapshots" .) }}
{{- fail "snapshots.metadata.enabled needs VolumeSnapshots: install their definitions, or set snapshots.enabled" }}
{{- end }}
apiVersion: v1
kind: Service
metadata: {{- include "stowage.metadata" (list . "stowage-snapshot-metadata") | nindent 2 }}
spec:
  selector: {{- include "stowage.selector" "controller" | nindent 4 }}
  ports:
    - {name: metadata, port: 6443, targetPort: metadata}
---
# Backup tools find the service by the driver's name.
apiVersion: cbt.storage.k8s.io/v1beta1
kind: SnapshotMetadataService
metadata:
  name: csi.stowage.io
  labels: {{- include "stowage.labels" . | nindent 4 }}
spec:
  address: stowage-snapshot-metadata.{{ .Release.Namespace }}.svc:6443
  audience: snapshot-metadata.stowage.io
  caCert: {{ required "snapshots.metadata.caCert must hold the authority of the sidecar's certificate" .Values.snapshots.metadata.caCert | b64enc }}
{{- end }}
