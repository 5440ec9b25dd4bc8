{{- define "stowage.sidecarArgs" -}}
- --csi-address=/csi/csi.sock
- --leader-election
- --leader-election-namespace={{ .Release.Namespace }}
- --timeout=60s
- --kube-api-qps=100
- --kube-api-burst=200
{{- end }}
{{- define "stowage.sidecar" -}}
image: {{ .image | quote }}
resources: {{ .resources | default dict | toJson }}
securityContext: {{ include "stowage.unprivilegedContainer" . }}
env:
  {{- include "stowage.items" (list 2 .extraEnv) }}
volumeMounts:
  - {name: socket, mountPath: /csi}
  {{- include "stowage.items" (list 2 .extraVolumeMounts) }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "stowage.metadata" (list . "stowage-controller") | nindent 2 }}
spec:
  replicas: {{ .Values.controller.replicas }}
  selector:
    matchLabels: {{- include "stowage.selector" "controller" | nindent 6 }}
  template:
    metadata:
      {{- include "stowage.podMetadata" (list "controller" .Values.controller dict) | nindent 6 }}
    spec:
      {{- include "stowage.controlPod" (list . "controller") | nindent 6 }}
      containers:
        - name: controller
          {{- include "stowage.image" . | nindent 10 }}
          command: [stowage, csi-controller]
          args:
            - --socket=/csi/csi.sock
            - --health-address=0.0.0.0:9808
          env: {{- include "stowage.javaEnv" (list . .Values.controller) | nindent 12 }}
          ports:
            - {name: health, containerPort: 9808}
          {{- include "stowage.liveness" (dict "port" "health" "path" "/healthz") | nindent 10 }}
          resources: {{ .Values.controller.resources | default dict | toJson }}
          securityContext: {{ include "stowage.unprivilegedContainer" .Values.controller }}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: tmp, mountPath: /tmp}
            {{- include "stowage.items" (list 12 .Values.controller.extraVolumeMounts) }}
        - name: provisioner
          {{- $provisioner := .Values.controller.provisioner }}
          {{- $podName := dict "name" "POD_NAME" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.name")) }}
          {{- $env := concat (list $podName (dict "name" "NAMESPACE" "value" .Release.Namespace)) ($provisioner.extraEnv | default list) }}
          {{- include "stowage.sidecar" (set (omit $provisioner "extraEnv") "extraEnv" $env) | nindent 10 }}
          args:
            {{- include "stowage.sidecarArgs" . | nindent 12 }}
            # The driver finds the scheduler's choice of node through the claim's name.
            - --extra-create-metadata
            - --default-fstype=ext4
            - --retry-interval-max=30s
            {{- if include "stowage.topology" . }}
            # Or no claim could bind until some node has a plugin with the topology key.
            - --immediate-topology=false
            - --enable-capacity
            - --capacity-poll-interval=10s
            # The Deployment owns the reports, so they outlast its pods and go with the chart.
            - --capacity-ownerref-level=2
            {{- else }}
            - --feature-gates=Topology=false
            {{- end }}
        - name: attacher
          {{- include "stowage.sidecar" .Values.controller.attacher | nindent 10 }}
          args:
            {{- include "stowage.sidecarArgs" . | nindent 12 }}
            - --retry-interval-max=10s
            - --worker-threads=50
        - name: resizer
          {{- include "stowage.sidecar" .Values.controller.resizer | nindent 10 }}
          args:
            {{- include "stowage.sidecarArgs" . | nindent 12 }}
            - --retry-interval-max=30s
            # Volumes grow while in use, so it need not watch every pod.
            - --handle-volume-inuse-error=false
        {{- if include "stowage.snapshots" . }}
        - name: snapshotter
          {{- include "stowage.sidecar" .Values.controller.snapshotter | nindent 10 }}
          args:
            {{- include "stowage.sidecarArgs" . | nindent 12 }}
            - --retry-interval-max=30s
            # For events on the VolumeSnapshot.
            - --extra-create-metadata
            {{- if include "stowage.groupSnapshots" . }}
            - --feature-gates=CSIVolumeGroupSnapshot=true
            {{- end }}
        {{- end }}
        {{- if include "stowage.snapshotMetadata" . }}
        - name: snapshot-metadata
          {{- $sidecar := required "controller.snapshotMetadata is missing: upgrade with --reset-then-reuse-values" .Values.controller.snapshotMetadata }}
          {{- $tls := dict "name" "snapshot-metadata-tls" "mountPath" "/tls" "readOnly" true }}
          {{- $mounts := prepend ($sidecar.extraVolumeMounts | default list) $tls }}
          {{- include "stowage.sidecar" (set (omit $sidecar "extraVolumeMounts") "extraVolumeMounts" $mounts) | nindent 10 }}
          args:
            - --csi-address=/csi/csi.sock
            - --port=50051
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
          ports:
            - {name: metadata, containerPort: 50051}
        {{- end }}
      volumes:
        {{- if include "stowage.snapshotMetadata" . }}
        # Optional, or a missing Secret would keep the whole controller from starting.
        - name: snapshot-metadata-tls
          secret: {secretName: {{ .Values.snapshots.metadata.tlsSecretName | default "stowage-snapshot-metadata" | quote }}, optional: true}
        {{- end }}
        - {name: socket, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- include "stowage.items" (list 8 .Values.controller.extraVolumes) }}
