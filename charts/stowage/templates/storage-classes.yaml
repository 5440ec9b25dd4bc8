{{- range .Values.storageClasses }}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: {{ .name | quote }}
  labels: {{- include "stowage.labels" $ | nindent 4 }}
  {{- if .default }}
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
  {{- end }}
provisioner: csi.stowage.io
parameters:
  {{- with .replicas }}
  replicas: {{ . | quote }}
  {{- end }}
  {{- with .parity }}
  parity: {{ . | quote }}
  {{- end }}
  {{- with .fsType }}
  csi.storage.k8s.io/fstype: {{ lower . }}
  {{- end }}
  {{- include "stowage.parameters" .parameters | trim | nindent 2 }}
reclaimPolicy: {{ .reclaimPolicy | default "Delete" }}
volumeBindingMode: {{ .volumeBindingMode | default "WaitForFirstConsumer" }}
allowVolumeExpansion: true
{{- with .mountOptions }}
mountOptions: {{ toJson . }}
{{- end }}
{{- end }}
