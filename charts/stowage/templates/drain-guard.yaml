{{- if .Values.drainGuard }}
{{- $guard := deepCopy (.Values.guard | default dict) }}
{{- $_ := set $guard "podLabels" (merge (dict "sidecar.istio.io/inject" "false") ($guard.podLabels | default dict)) }}
# The kubelet kills other pods to admit one of a critical class. This is the highest priority below those, so that a
# guard is the last to be preempted or evicted.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: stowage-drain-guard
  labels: {{- include "stowage.labels" . | nindent 4 }}
description: Stowage's drain guards, which never take another pod's place.
value: 1000000000
preemptionPolicy: Never
---
# The operator makes a pod from this on each node with replicas. It owns those pods and their disruption budgets.
apiVersion: v1
kind: PodTemplate
metadata: {{- include "stowage.metadata" (list . "stowage-drain-guard") | nindent 2 }}
template:
  metadata:
    {{- include "stowage.podMetadata" (list "drain-guard" $guard dict) | nindent 4 }}
  spec:
    automountServiceAccountToken: false
    enableServiceLinks: false
    priorityClassName: stowage-drain-guard
    terminationGracePeriodSeconds: 0
    # It bypasses the scheduler, so only taints that evict matter. Karpenter ignores a pod that tolerates its own.
    {{- include "stowage.pod" (list . $guard (list (dict "operator" "Exists" "effect" "NoExecute"))) | nindent 4 }}
    securityContext: {{ include "stowage.unprivilegedPod" (list . $guard) }}
    containers:
      - name: guard
        {{- include "stowage.image" . | nindent 8 }}
        command: [sleep, infinity]
        resources:
          # So it fits on a node whose processors and memory are all promised.
          requests: {cpu: 0, memory: 0}
          limits: {memory: 32Mi}
        env: {{ $guard.extraEnv | default list | toJson }}
        securityContext: {{ include "stowage.unprivilegedContainer" $guard }}
---
# The namespace admits privileged pods, so the right to create a pod there would otherwise be root on every node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: stowage-drain-guard
  labels: {{- include "stowage.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  matchConditions:
    - name: operator
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:stowage-operator'
    {{- if include "stowage.nfs" . }}
    # The policy stowage-nfs limits those.
    - name: no-nfs-server
      expression: "!request.name.startsWith('stowage-nfs-')"
    {{- end }}
  validations:
    - message: the operator's pods may have no volumes, no host namespaces and only one container
      expression: >-
        size(object.spec.?volumes.orValue([])) == 0 && size(object.spec.?initContainers.orValue([])) == 0 &&
        size(object.spec.containers) == 1 && !object.spec.?hostNetwork.orValue(false) &&
        !object.spec.?hostPID.orValue(false) && !object.spec.?hostIPC.orValue(false)
    - message: the operator's pods may only sleep, without privileges
      expression: >-
        object.spec.containers.all(c, c.command == ['sleep', 'infinity'] &&
        c.image.startsWith('{{ .Values.image.repository }}:') &&
        !has(c.ports) && !has(c.envFrom) && c.?env.orValue([]).all(e, !e.?valueFrom.?secretKeyRef.hasValue()) &&
        !has(c.lifecycle) && !has(c.livenessProbe) && !has(c.readinessProbe) && !has(c.startupProbe) &&
        !c.securityContext.allowPrivilegeEscalation && !c.securityContext.?capabilities.?add.hasValue())
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: stowage-drain-guard
  labels: {{- include "stowage.labels" . | nindent 4 }}
spec:
  policyName: stowage-drain-guard
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}}
{{- end }}
