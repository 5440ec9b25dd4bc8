{{- if and (include "stowage.snapshots" .) .Values.snapshots.className }}
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotClass
metadata:
  name: {{ .Values.snapshots.className | quote }}
  labels: {{- include "stowage.labels" . | nindent 4 }}
  annotations:
    # Each driver has its own default, so this touches no other driver's snapshots.
    snapshot.storage.kubernetes.io/is-default-class: "true"
driver: csi.stowage.io
deletionPolicy: {{ .Values.snapshots.deletionPolicy }}
{{- end }}
{{- if and (include "stowage.groupSnapshots" .) .Values.snapshots.className }}
---
apiVersion: groupsnapshot.storage.k8s.io/v1
kind: VolumeGroupSnapshotClass
metadata:
  name: {{ .Values.snapshots.className | quote }}
  labels: {{- include "stowage.labels" . | nindent 4 }}
  annotations:
    groupsnapshot.storage.kubernetes.io/is-default-class: "true"
driver: csi.stowage.io
deletionPolicy: {{ .Values.snapshots.deletionPolicy }}
{{- end }}
