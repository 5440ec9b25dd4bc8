# For SupportBundleTest, which puts a secret of its own in place of each name in double angle brackets.
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/os: linux, disk: nvme}
  annotations: {example.com/join: "<<a node's annotation>>"}
status:
  capacity: {cpu: "8", memory: 8Gi, pods: "110"}
  addresses: [{type: InternalIP, address: 127.0.0.1}]
  daemonEndpoints: {kubeletEndpoint: {Port: KUBELET_PORT}}
  nodeInfo: {kernelVersion: 6.12.0}
---
apiVersion: v1
kind: Secret
metadata: {name: stowage-backup, namespace: stowage, labels: {app.kubernetes.io/name: stowage}}
stringData:
  AWS_ACCESS_KEY_ID: "<<the access key's id>>"
  AWS_SECRET_ACCESS_KEY: "<<the access key>>"
  AWS_SESSION_TOKEN: "<<the session token>>"
  HTTPS_PROXY: "http://user:<<the bucket's proxy's password>>@proxy.example:3128"
  key: "<<the key of backups>>"
  previousKey: "<<the previous key of backups>>"
---
apiVersion: v1
kind: Secret
metadata: {name: stowage-snapshot-metadata, namespace: stowage}
stringData: {tls.key: "<<the key of the metadata service>>"}
---
apiVersion: v1
kind: Secret
metadata: {name: registry, namespace: stowage}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths": {"registry.example": {"auth": "<<the login to the registry>>"}}}'}
---
apiVersion: v1
kind: Secret
metadata: {name: stowage-ca, namespace: stowage, labels: {app.kubernetes.io/name: stowage}}
stringData: {tls.key: "<<the authority's key>>"}
---
apiVersion: v1
kind: Secret
metadata: {name: volume-key, namespace: default}
stringData:
  passphrase: "<<a volume's passphrase>>"
  previousPassphrase-2026: "<<a previous passphrase>>"
  CRYPTO_KEY_VALUE: "<<Longhorn's passphrase>>"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: stowage-settings, namespace: stowage, labels: {app.kubernetes.io/name: stowage}}
data: {login: "<<a ConfigMap's entry>>"}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: encrypted}
provisioner: csi.stowage.io
parameters:
  encrypted: "true"
  csi.storage.k8s.io/node-stage-secret-name: volume-key
  restuserkey: "<<a parameter from another driver's class>>"
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: ours}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: encrypted
  mountOptions: [noatime, "password=<<a mount option>>"]
  csi:
    driver: csi.stowage.io
    volumeHandle: data
    nodeStageSecretRef: {name: volume-key, namespace: default}
    volumeAttributes: {encrypted: "true", luks: "<<a volume's attribute>>"}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: theirs}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: other.example.com, volumeHandle: "<<another driver's handle>>"}
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: leaving
  labels: {stowage.io/migration: digest}
  annotations:
    stowage.io/migration: |
      {"step": "COPY", "plan": {"id": "1", "storageClass": "encrypted", "original": {"metadata": {
        "name": "moving", "namespace": "default", "labels": {"note": "<<a migrating claim's label>>"},
        "annotations": {"note": "<<a migrating claim's annotation>>"}}}}}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  mountOptions: ["pass=<<an old volume's mount option>>"]
  csi:
    driver: other.example.com
    volumeHandle: "<<an old volume's handle>>"
    volumeAttributes: {login: "<<an old volume's attribute>>"}
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: damaged
  labels: {stowage.io/migration: other}
  annotations: {stowage.io/migration: "<<a damaged record>>"}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  flexVolume: {driver: example.com/old, options: {login: "<<an option of an old kind of volume>>"}}
---
apiVersion: v1
kind: Pod
metadata: {name: stowage-migrate-1-copy, namespace: stowage, labels: {stowage.io/migration: "1"}}
spec:
  nodeName: node-1
  # Another component has a container of this name.
  initContainers: [{name: wait, image: mesh, args: ["<<an argument of a namesake>>"]}]
  containers: [{name: copy, image: stowage, args: [copy, files]}]
---
apiVersion: v1
kind: Event
metadata: {name: hook, namespace: stowage}
involvedObject: {kind: Pod, name: stowage-migrate-1-copy, namespace: stowage, fieldPath: "spec.initContainers{wait}"}
type: Warning
reason: FailedPostStartHook
message: "<<an event about a sidecar>>"
---
apiVersion: v1
kind: Event
metadata: {name: gone, namespace: stowage}
involvedObject: {kind: Pod, name: stowage-node-gone, namespace: stowage, fieldPath: "spec.containers{injected}"}
type: Warning
reason: FailedPreStopHook
message: "<<an event about a sidecar that is gone>>"
---
apiVersion: v1
kind: Event
metadata: {name: restart, namespace: stowage}
involvedObject: {kind: Pod, name: stowage-node-gone, namespace: stowage, fieldPath: "spec.containers{agent}"}
type: Warning
reason: BackOff
message: Back-off restarting failed container agent
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: orders
  namespace: default
  labels: {example.com/note: "<<a claim's label>>"}
  annotations: {example.com/note: "<<a claim's annotation>>"}
spec: {storageClassName: encrypted, volumeName: ours, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: foreign, namespace: default}
spec: {storageClassName: other, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: database, namespace: stowage}
spec:
  containers: [{name: agent, image: database, env: [{name: LOGIN, value: "<<a variable of a user's pod>>"}]}]
---
apiVersion: stowage.io/v1alpha1
kind: BlockVolume
metadata:
  name: data
  annotations:
    stowage.io/claim: default/orders
    stowage.io/importing: unfinished
    stowage.io/claim-labels: "example.com/note=<<a claim's label>>"
spec: {size: 1Gi, replicas: 1}
---
apiVersion: stowage.io/v1alpha1
kind: BlockSnapshot
metadata: {name: nightly-1, annotations: {backup.stowage.io/problem: the bucket is full}}
spec: {volume: data}
---
apiVersion: stowage.io/v1alpha1
kind: BackupPolicy
metadata: {name: nightly}
spec:
  schedule: never
  destination: {url: "s3://backups@eu-west-1/east", secretName: stowage-backup, keySecretName: stowage-backup}
---
apiVersion: v1
kind: Event
metadata: {name: mount, namespace: default}
involvedObject: {kind: Pod, name: shop, namespace: default}
type: Warning
reason: FailedMount
message: 'MountVolume.MountDevice failed for volume "ours" : iscsi://stowage%<<a CHAP secret>>@127.0.0.1/iqn/0'
---
apiVersion: v1
kind: Event
metadata: {name: probe, namespace: default}
involvedObject: {kind: Pod, name: shop, namespace: default}
type: Warning
reason: Unhealthy
message: "<<an event about a user's pod>>"
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: reader, namespace: stowage}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: stowage}
rules: [{apiGroups: [""], resources: [pods, pods/log, events], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, namespace: stowage}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: reader, namespace: stowage}]
