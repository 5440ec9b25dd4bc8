{{- define "stowage.nodeContainer" -}}
securityContext: {{ include "stowage.override" (list (dict "privileged" true) .securityContext) }}
# The default lies in /dev, which is the node's own here.
terminationMessagePath: /tmp/termination-log
terminationMessagePolicy: FallbackToLogsOnError
resources: {{ .resources | default dict | toJson }}
{{- end }}
{{- $node := .Values.node }}
{{- $runDir := clean $node.runDir }}
{{- $stateDir := clean $node.stateDir }}
{{- $kubeletDir := clean .Values.kubeletDir }}
{{- $propagation := $node.mountPropagation | default "HostToContainer" }}
{{- $poolDirs := prepend ($node.extraPoolDirs | default list) $node.poolDir -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "stowage.metadata" (list . "stowage-node") | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "stowage.metadata" (list . "stowage-node") | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "stowage.selector" "node" | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 1}
  template:
    metadata:
      {{- /* The cluster autoscaler would evict the agent while its replicas are being copied away. */}}
      {{- $annotations := dict "kubectl.kubernetes.io/default-container" "agent" "cluster-autoscaler.kubernetes.io/enable-ds-eviction" "false" }}
      {{- include "stowage.podMetadata" (list "node" $node $annotations) | nindent 6 }}
    spec:
      serviceAccountName: stowage-node
      priorityClassName: {{ $node.priorityClassName | default "system-node-critical" | quote }}
      hostNetwork: true
      # The plugin runs the node's own iscsiadm, in the namespaces of its first process.
      hostPID: true
      dnsPolicy: ClusterFirstWithHostNet
      # The agent takes the gateway's address from these variables, so that storage doesn't depend on DNS.
      enableServiceLinks: true
      {{- include "stowage.pod" (list . $node (list (dict "operator" "Exists"))) | nindent 6 }}
      securityContext: {{ $node.podSecurityContext | default dict | toJson }}
      containers:
        - name: agent
          {{- include "stowage.image" . | nindent 10 }}
          command: [stowage, agent]
          args:
            - --node=$(NODE_NAME)
            - --gateway={{ $node.gateway | default "$(STOWAGE_GATEWAY_SERVICE_HOST):$(STOWAGE_GATEWAY_SERVICE_PORT)" }}
            - --state-dir={{ $stateDir }}
            - --scratch-dir={{ $runDir }}/scratch
            - --socket={{ $runDir }}/agent.sock
            - --backup-root=/backups
            {{- /* An image of 0.1.0 does not know these two, so their default is not passed. */}}
            {{- if ne (toString ($node.agent.loops | default "auto")) "auto" }}
            - --loops={{ $node.agent.loops }}
            {{- end }}
            {{- if ne ($node.agent.polling | default "auto") "auto" }}
            - --polling={{ $node.agent.polling }}
            {{- else if dig "limits" "cpu" "" ($node.agent.resources | default dict) }}
            {{- /* Polling would use up the quota, and the kernel would then stop the agent for the rest of its period. */}}
            - --polling=never
            {{- end }}
            - --iscsi-port={{ $node.ports.iscsi }}
            - --replication-listen=$(NODE_IP):{{ $node.ports.replication }}
            {{- with $node.replicationNetwork }}
            - {{ printf "--replication-network=%s" . | quote }}
            {{- end }}
            - --health-listen=127.0.0.1:{{ $node.ports.agentHealth }}
            - --metrics-listen=$(NODE_IP):{{ $node.ports.metrics }}
            {{- if .Values.tls.enabled }}
            - --tls-ca=/etc/stowage/tls/ca.crt
            - --tls-token=/etc/stowage/tls/token
            {{- end }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: NODE_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
            {{- include "stowage.javaEnv" (list . $node.agent) | nindent 12 }}
          ports:
            - {name: replication, containerPort: {{ $node.ports.replication }}}
            - {name: metrics, containerPort: {{ $node.ports.metrics }}}
          {{- include "stowage.liveness" (dict "host" "127.0.0.1" "port" $node.ports.agentHealth "path" "/livez") | nindent 10 }}
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: {{ $node.ports.agentHealth }}, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- include "stowage.nodeContainer" $node.agent | nindent 10 }}
          volumeMounts:
            - {name: dev, mountPath: /dev}
            - {name: run, mountPath: {{ $runDir }}}
            - {name: state, mountPath: {{ $stateDir }}}
            {{- range $index, $dir := $poolDirs }}
            {{- /* A node whose root is not a shared mount would refuse the pod, so the default folder goes without. */}}
            - name: pools-{{ $index }}
              mountPath: {{ clean $dir }}
              mountPropagation: {{ ternary "None" $propagation (eq (clean $dir) "/var/lib/stowage/pools") }}
            {{- end }}
            {{- range $index, $name := .Values.backup.secrets }}
            - {name: backup-secret-{{ $index }}, mountPath: /etc/stowage/backup-secrets/{{ $name }}, readOnly: true}
            {{- end }}
            {{- if .Values.tls.enabled }}
            - {name: tls, mountPath: /etc/stowage/tls, readOnly: true}
            {{- end }}
            {{- if .Values.backup.tokenAudience }}
            - {name: backup-identity, mountPath: /etc/stowage/backup-identity, readOnly: true}
            {{- end }}
            {{- if .Values.backup.volume }}
            - {name: backups, mountPath: /backups, mountPropagation: {{ $propagation }}}
            {{- end }}
            {{- include "stowage.items" (list 12 $node.agent.extraVolumeMounts) }}
        - name: plugin
          {{- include "stowage.image" . | nindent 10 }}
          command: [stowage, csi-node]
          args:
            - --node=$(NODE_NAME)
            - --agent-socket={{ $runDir }}/agent.sock
            - --kubelet-dir={{ $kubeletDir }}
            - --health-address=127.0.0.1:{{ $node.ports.pluginHealth }}
            {{- with .Values.trimInterval }}
            - --trim-interval={{ . }}
            {{- end }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            {{- include "stowage.javaEnv" (list . $node.plugin) | nindent 12 }}
          {{- include "stowage.liveness" (dict "host" "127.0.0.1" "port" $node.ports.pluginHealth "path" "/healthz") | nindent 10 }}
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: {{ $node.ports.pluginHealth }}, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- include "stowage.nodeContainer" $node.plugin | nindent 10 }}
          volumeMounts:
            - {name: dev, mountPath: /dev}
            - {name: sys, mountPath: /sys}
            - {name: run, mountPath: {{ $runDir }}}
            - {name: kubelet, mountPath: {{ $kubeletDir }}, mountPropagation: Bidirectional}
            {{- include "stowage.items" (list 12 $node.plugin.extraVolumeMounts) }}
      volumes:
        - {name: dev, hostPath: {path: /dev, type: Directory}}
        - {name: sys, hostPath: {path: /sys, type: Directory}}
        - {name: kubelet, hostPath: {path: {{ $kubeletDir }}, type: Directory}}
        - {name: run, hostPath: {path: {{ $runDir }}, type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: {{ $stateDir }}, type: DirectoryOrCreate}}
        {{- range $index, $dir := $poolDirs }}
        - {name: pools-{{ $index }}, hostPath: {path: {{ clean $dir }}, type: DirectoryOrCreate}}
        {{- end }}
        {{- range $index, $name := .Values.backup.secrets }}
        # Optional, so that storage never waits for it.
        - {name: backup-secret-{{ $index }}, secret: {secretName: {{ quote $name }}, optional: true, defaultMode: 256}}
        {{- end }}
        {{- if .Values.tls.enabled }}
        - name: tls
          projected:
            defaultMode: 256
            sources:
              - configMap: {name: stowage-ca}
              # Only the gateway takes this token. It names the pod's node.
              - serviceAccountToken: {path: token, audience: stowage.io, expirationSeconds: 3600}
        {{- end }}
        {{- with .Values.backup.tokenAudience }}
        - name: backup-identity
          projected:
            defaultMode: 256
            sources:
              - serviceAccountToken: {path: token, audience: {{ quote . }}, expirationSeconds: 3600}
        {{- end }}
        {{- with .Values.backup.volume }}
        - {{ merge (dict "name" "backups") . | toJson }}
        {{- end }}
        {{- include "stowage.items" (list 8 $node.extraVolumes) }}
