{{- if include "stowage.openShift" . }}
# Only the node pods and the NFS servers need more than OpenShift's default constraints allow.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "stowage.metadata" (list . "stowage-node") | nindent 2 }}
rules:
  - {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [privileged], verbs: [use]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "stowage.metadata" (list . "stowage-node") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stowage-node}
subjects:
  - {kind: ServiceAccount, name: stowage-node, namespace: {{ .Release.Namespace | quote }}}
  {{- if include "stowage.nfs" . }}
  - {kind: ServiceAccount, name: stowage-nfs, namespace: {{ .Release.Namespace | quote }}}
  {{- end }}
{{- end }}
