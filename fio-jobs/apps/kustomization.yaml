# The published blob tests with the real programs, one after another. See docs/use/blobs.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: blob-apps
resources:
  - ../base/namespace
  - file
  - minio
  - reductstore
  - redis
  - timescaledb
patches:
  # The StorageClass to test. Any will do.
  - target: {kind: PersistentVolumeClaim}
    patch: '[{"op": "add", "path": "/spec/storageClassName", "value": "stowage-3"}]'
