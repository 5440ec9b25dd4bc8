apiVersion: apps/v1
kind: Deployment
metadata: {{- include "stowage.metadata" (list . "stowage-operator") | nindent 2 }}
spec:
  replicas: {{ .Values.operator.replicas }}
  selector:
    matchLabels: {{- include "stowage.selector" "operator" | nindent 6 }}
  template:
    metadata:
      {{- include "stowage.podMetadata" (list "operator" .Values.operator dict) | nindent 6 }}
    spec:
      {{- include "stowage.controlPod" (list . "operator") | nindent 6 }}
      containers:
        - name: operator
          {{- include "stowage.image" . | nindent 10 }}
          command: [stowage, operator]
          args:
            - --namespace={{ .Release.Namespace }}
            # Java takes 0.0.0.0 for every address, IPv6 ones too. [::] would fail on a node without IPv6.
            - --gateway-listen=0.0.0.0:9450
            - --health-listen=0.0.0.0:9451
            - --metrics-listen=0.0.0.0:9452
            {{- if .Values.drainGuard }}
            - --drain-guard
            # Only the guard gives the operator rights to the pods of this namespace.
            - --spread-pods
            {{- end }}
            {{- if include "stowage.nfs" . }}
            - --nfs
            {{- end }}
            {{- if .Values.restartFailedPods }}
            - --restart-failed-pods
            {{- end }}
            {{- if eq (toString .Values.rebalance) "auto" }}
            - --rebalance=auto
            {{- end }}
            - --delete-stuck-pods-after={{ .Values.deleteStuckPodsAfter }}
            {{- with .Values.tls }}
            - --tls={{ ternary (ternary "operator" "external" (eq .authority "operator")) "off" .enabled }}
            - --certificate-lifetime={{ .certificateLifetime }}
            {{- end }}
            {{- range .Values.pools }}
            {{- $rule := deepCopy . }}
            {{- if .file }}
            {{- $_ := set $rule.file "path" (printf "%s/%s.img" (clean $.Values.node.poolDir) .name) }}
            {{- end }}
            - {{ printf "--pool-rule=%s" (toJson $rule) | quote }}
            {{- end }}
          env: {{- include "stowage.javaEnv" (list . .Values.operator) | nindent 12 }}
          ports:
            - {name: gateway, containerPort: 9450}
            - {name: health, containerPort: 9451}
            - {name: metrics, containerPort: 9452}
          {{- include "stowage.liveness" (dict "port" "health" "path" "/livez") | nindent 10 }}
          readinessProbe:
            httpGet: {port: health, path: /readyz}
            periodSeconds: 2
            failureThreshold: 2
            timeoutSeconds: 5
          resources: {{ .Values.operator.resources | default dict | toJson }}
          securityContext: {{ include "stowage.unprivilegedContainer" .Values.operator }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- include "stowage.items" (list 12 .Values.operator.extraVolumeMounts) }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- include "stowage.items" (list 8 .Values.operator.extraVolumes) }}
---
apiVersion: v1
kind: Service
metadata: {{- include "stowage.metadata" (list . "stowage-gateway") | nindent 2 }}
spec:
  ipFamilyPolicy: PreferDualStack
  selector: {{- include "stowage.selector" "operator" | nindent 4 }}
  ports:
    - {name: gateway, port: 9450, targetPort: gateway}
{{- if gt (int .Values.operator.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "stowage.metadata" (list . "stowage-operator") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "stowage.selector" "operator" | nindent 6 }}
{{- end }}
