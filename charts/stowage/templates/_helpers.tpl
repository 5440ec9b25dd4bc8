{{/* Objects have fixed names: a cluster can hold only one driver of this name. */}}

{{- define "stowage.labels" -}}
app.kubernetes.io/name: stowage
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root context and a name. */}}
{{- define "stowage.metadata" -}}
name: {{ index . 1 }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "stowage.labels" (first .) | nindent 2 }}
{{- end }}

{{/* Takes a component's name. */}}
{{- define "stowage.selector" -}}
app.kubernetes.io/name: stowage
app.kubernetes.io/component: {{ . }}
{{- end }}

{{- define "stowage.image" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* Takes an httpGet. A restart pauses volumes, so a busy node gets a minute to answer. */}}
{{- define "stowage.liveness" -}}
startupProbe:
  httpGet: {{ toJson . }}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 300
livenessProbe:
  httpGet: {{ toJson . }}
  periodSeconds: 10
  timeoutSeconds: 10
  failureThreshold: 6
{{- end }}

{{/* Binds a component's service account to the ClusterRole and Role of its name. Takes the root context and that name. */}}
{{- define "stowage.account" -}}
{{- $root := first . }}
{{- $name := printf "stowage-%s" (index . 1) -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "stowage.metadata" (list $root $name) | nindent 2 }}
{{- range $role := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata:
  name: {{ $name }}
  {{- if eq $role "Role" }}
  namespace: {{ $root.Release.Namespace | quote }}
  {{- end }}
  labels: {{- include "stowage.labels" $root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $role }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $root.Release.Namespace | quote }}}
{{- end }}
{{- end }}

{{/* Takes a list and what to call its items. */}}
{{- define "stowage.requireUnique" -}}
{{- if ne (len (first .)) (len (uniq (first .))) }}
{{- fail (printf "%s must differ, but are %s" (index . 1) (join ", " (first .))) }}
{{- end }}
{{- end }}

{{/* Empty if the snapshot sidecar is not wanted. */}}
{{- define "stowage.snapshots" -}}
{{- $wish := toString .Values.snapshots.enabled }}
{{- $possible := .Capabilities.APIVersions.Has "snapshot.storage.k8s.io/v1" }}
{{- if or (eq $wish "true") (and (eq $wish "auto") $possible) }}yes{{ end }}
{{- end }}

{{/* Empty if group snapshots are not wanted. With them, the sidecar would not start without their definitions. */}}
{{- define "stowage.groupSnapshots" -}}
{{- $wish := ternary (toString .Values.snapshots.groups) "auto" (hasKey .Values.snapshots "groups") }}
{{- $possible := .Capabilities.APIVersions.Has "groupsnapshot.storage.k8s.io/v1" }}
{{- if and (include "stowage.snapshots" .) (or (eq $wish "true") (and (eq $wish "auto") $possible)) }}yes{{ end }}
{{- end }}

{{/* Empty if the snapshot metadata sidecar is not wanted. */}}
{{- define "stowage.snapshotMetadata" -}}
{{- if (.Values.snapshots.metadata | default dict).enabled }}yes{{ end }}
{{- end }}

{{/* Empty if files are not to be shared. The values of 0.1.0 lack the key. */}}
{{- define "stowage.nfs" -}}
{{- if dig "enabled" true (.Values.nfs | default dict) }}yes{{ end }}
{{- end }}

{{/* Kubernetes takes only text. Helm reads numbers as floats, and would write a million as 1e+06. */}}
{{- define "stowage.parameters" -}}
{{- range $name, $value := . }}
{{ quote $name }}: {{ ternary (int64 $value) $value (kindIs "float64" $value) | quote }}
{{- end }}
{{- end }}
