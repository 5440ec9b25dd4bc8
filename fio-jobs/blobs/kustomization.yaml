# The blob suite as fio's jobs, on the classes stowage-1, stowage-2 and stowage-3. See docs/use/blobs.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: fio-blobs
resources:
  - ../base
configMapGenerator:
  - name: fio
    files: [blobs.fio]
images:
  # Any image that has fio on its PATH will do. Set newName to the one in your registry.
  - name: stowage
    newName: stowage
    newTag: 0.2.0
patches:
  - target: {kind: Job}
    path: job.yaml
  - target: {kind: PersistentVolumeClaim}
    patch: '[{"op": "replace", "path": "/spec/resources/requests/storage", "value": "2Gi"}]'
