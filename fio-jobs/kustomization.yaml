# The published fio job on the classes stowage-1, stowage-2 and stowage-3. See docs/use/benchmark.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: fio-stowage
resources:
  - base
images:
  # Any image that has fio on its PATH will do. Set newName to the one in your registry.
  - name: stowage
    newName: stowage
    newTag: 0.2.0
