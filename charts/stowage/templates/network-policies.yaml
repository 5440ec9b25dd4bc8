{{/* Takes CIDRs. An empty list of peers means all. */}}
{{- define "stowage.ipBlocks" -}}
{{- $peers := list }}
{{- range . }}{{ $peers = append $peers (dict "ipBlock" (dict "cidr" .)) }}{{ end }}
{{- toJson $peers }}
{{- end }}
{{/* Takes the value networkPolicies. */}}
{{- define "stowage.apiServerEgress" -}}
- to: {{ include "stowage.ipBlocks" .apiServerCidrs }}
  ports:
    {{- range .apiServerPorts | default (list 443 6443 8443 16443) }}
    - {port: {{ . }}}
    {{- end }}
# Some providers give pods the API server's name rather than its address.
- ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
{{- end }}
{{- $policies := .Values.networkPolicies | default dict }}
{{- if $policies.enabled }}
# This denies whatever the others don't allow. No policy applies to the node pods, which are on the host's network.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "stowage.metadata" (list . "stowage-deny") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: stowage}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "stowage.metadata" (list . "stowage-api-server") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: stowage}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [operator, controller]}
  policyTypes: [Egress]
  egress: {{- include "stowage.apiServerEgress" $policies | nindent 4 }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "stowage.metadata" (list . "stowage-operator") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "stowage.selector" "operator" | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ include "stowage.ipBlocks" $policies.nodeCidrs }}
      ports: [{port: 9450}]
    - from: {{ $policies.metricsFrom | default list | toJson }}
      ports: [{port: 9452}]
{{- if include "stowage.nfs" . }}
---
# Each server's own firewall admits only its clients, whose addresses no policy could know.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "stowage.metadata" (list . "stowage-nfs") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "stowage.selector" "nfs" | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 2049}]
{{- end }}
{{- if include "stowage.snapshotMetadata" . }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "stowage.metadata" (list . "stowage-snapshot-metadata") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "stowage.selector" "controller" | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ $policies.snapshotMetadataFrom | default list | toJson }}
      ports: [{port: 50051}]
{{- end }}
{{- end }}
