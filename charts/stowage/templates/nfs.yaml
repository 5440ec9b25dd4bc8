{{- if include "stowage.nfs" . }}
{{- $nfs := deepCopy (.Values.nfs | default dict) }}
{{- $_ := set $nfs "podLabels" (merge (dict "sidecar.istio.io/inject" "false" "istio.io/dataplane-mode" "none") ($nfs.podLabels | default dict)) }}
{{- /* DAC_READ_SEARCH opens files by their handles, and NET_ADMIN sets the firewall. The rest act for NFS users. */}}
{{- $capabilities := list "CHOWN" "DAC_OVERRIDE" "DAC_READ_SEARCH" "FOWNER" "FSETID" "MKNOD" "NET_ADMIN" "SETFCAP" "SETGID" "SETUID" -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "stowage.metadata" (list . "stowage-nfs") | nindent 2 }}
automountServiceAccountToken: false
---
# The operator makes a pod from this for each volume whose files some node mounts.
apiVersion: v1
kind: PodTemplate
metadata: {{- include "stowage.metadata" (list . "stowage-nfs") | nindent 2 }}
template:
  metadata:
    {{- /* An emptyDir would keep the cluster autoscaler from ever removing the node. */}}
    {{- include "stowage.podMetadata" (list "nfs" $nfs (dict "cluster-autoscaler.kubernetes.io/safe-to-evict" "true")) | nindent 4 }}
  spec:
    serviceAccountName: stowage-nfs
    enableServiceLinks: false
    priorityClassName: {{ $nfs.priorityClassName | default "system-cluster-critical" | quote }}
    terminationGracePeriodSeconds: 10
    {{- include "stowage.pod" (list . $nfs list) | nindent 4 }}
    securityContext: {seccompProfile: {type: RuntimeDefault}}
    containers:
      - name: nfs
        {{- include "stowage.image" . | nindent 8 }}
        command: [stowage-nfs-server]
        args: {{ $nfs.extraClientCidrs | default list | toJson }}
        ports: [{name: nfs, containerPort: 2049}]
        # The firewall would drop a probe from the kubelet.
        startupProbe:
          exec: {command: [stowage-nfs-server, --probe]}
          periodSeconds: 2
          timeoutSeconds: 10
          failureThreshold: 150
        terminationMessagePolicy: FallbackToLogsOnError
        resources: {{ $nfs.resources | default (dict "requests" (dict "cpu" "50m" "memory" "64Mi") "limits" (dict "memory" "1Gi")) | toJson }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL], add: {{ toJson $capabilities }}}
        volumeMounts:
          - {name: data, mountPath: /export}
          - {name: clients, mountPath: /etc/stowage/nfs}
          - {name: run, mountPath: /run}
          # Ganesha tries locks on a file there, and offers none if it cannot.
          - {name: run, mountPath: /tmp}
    volumes:
      - {name: data, persistentVolumeClaim: {claimName: set-by-the-operator}}
      - name: clients
        downwardAPI:
          items: [{path: clients, fieldRef: {fieldPath: "metadata.annotations['stowage.io/nfs-clients']"}}]
      - {name: run, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
---
# Without this, the operator's rights to pods, PersistentVolumes and Services would be root on every node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: stowage-nfs
  labels: {{- include "stowage.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, DELETE], resources: [persistentvolumes, persistentvolumeclaims, services]}
  matchConditions:
    - name: operator
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:stowage-operator'
    {{- if .Values.drainGuard }}
    - name: not-a-drain-guard
      expression: request.operation != 'CREATE' || request.kind.kind != 'Pod' || request.name.startsWith('stowage-nfs-')
    {{- end }}
  variables:
    - {name: creates, expression: "request.operation == 'CREATE' ? request.kind.kind : ''"}
    - {name: spec, expression: dyn(object).spec}
  validations:
    - message: the operator may make, change and delete only the objects of NFS servers
      expression: request.name.startsWith('stowage-nfs-')
    - message: the operator may change only a pod's annotations
      expression: >-
        request.operation != 'UPDATE' ||
        (variables.spec == dyn(oldObject).spec && object.metadata.labels == oldObject.metadata.labels)
    - message: an NFS server may have only its own volume, no host namespaces and only one container
      expression: >-
        variables.creates != 'Pod' || (
        variables.spec.volumes.all(v, has(v.downwardAPI) || has(v.emptyDir) || v.?persistentVolumeClaim.?claimName.orValue('') == request.name) &&
        size(variables.spec.?initContainers.orValue([])) == 0 && size(variables.spec.containers) == 1 &&
        !variables.spec.?hostNetwork.orValue(false) && !variables.spec.?hostPID.orValue(false) &&
        !variables.spec.?hostIPC.orValue(false))
    - message: an NFS server may run only that server, with its own capabilities
      expression: >-
        variables.creates != 'Pod' || variables.spec.containers.all(c,
        c.command == ['stowage-nfs-server'] && c.image.startsWith('{{ .Values.image.repository }}:') &&
        !has(c.env) && !has(c.envFrom) && !has(c.lifecycle) && !has(c.livenessProbe) && !has(c.readinessProbe) &&
        c.startupProbe.exec.command == ['stowage-nfs-server', '--probe'] && c.ports.all(p, !has(p.hostPort)) &&
        c.volumeMounts.all(m, m.mountPath in ['/export', '/etc/stowage/nfs', '/run', '/tmp']) &&
        !c.securityContext.allowPrivilegeEscalation && c.securityContext.capabilities.add.all(a, a in {{ toJson $capabilities }}))
    - message: the operator's PersistentVolumes may only lead an NFS server to a Stowage volume
      expression: >-
        variables.creates != 'PersistentVolume' ||
        (variables.spec.?csi.?driver.orValue('') == 'csi.stowage.io' && variables.spec.csi.volumeHandle.endsWith('@nfs'))
    - message: the operator's claims may only be for the PersistentVolume of their name
      expression: variables.creates != 'PersistentVolumeClaim' || variables.spec.?volumeName.orValue('') == request.name
    - message: the operator's Services may have only a cluster address
      expression: variables.creates != 'Service' || (variables.spec.type == 'ClusterIP' && !has(variables.spec.externalIPs))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: stowage-nfs
  labels: {{- include "stowage.labels" . | nindent 4 }}
spec:
  policyName: stowage-nfs
  validationActions: [Deny]
---
# To move a server off a dead node, the operator needs only this much of its rights to nodes and attachments.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: stowage-release
  labels: {{- include "stowage.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes/status]}
      - {apiGroups: [storage.k8s.io], apiVersions: [v1], operations: [DELETE], resources: [volumeattachments]}
  matchConditions:
    - name: operator
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:stowage-operator'
  variables:
    - {name: old, expression: dyn(oldObject)}
    - {name: new, expression: dyn(object)}
  validations:
    - message: the operator may delete only Stowage's VolumeAttachments
      expression: request.operation != 'DELETE' || variables.old.spec.attacher == 'csi.stowage.io'
    - message: the operator may change only a node's volumesInUse
      expression: >-
        request.operation != 'UPDATE' || (
        variables.new.metadata.?labels == variables.old.metadata.?labels &&
        variables.new.metadata.?annotations == variables.old.metadata.?annotations &&
        [variables.old.status, variables.new.status].all(status, status.all(field,
        field == 'volumesInUse' || variables.new.status[?field] == variables.old.status[?field])))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: stowage-release
  labels: {{- include "stowage.labels" . | nindent 4 }}
spec:
  policyName: stowage-release
  validationActions: [Deny]
{{- end }}
