apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: fio-parity-4-2
provisioner: csi.stowage.io
parameters:
  parity: "4+2"
volumeBindingMode: WaitForFirstConsumer
