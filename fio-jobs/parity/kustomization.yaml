# The published fio job on the three mirrored classes, and on one with parity 4+2, which needs pools on six nodes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: fio-parity
resources:
  - ../base
  - ./4-2
  - class.yaml
images:
  # Any image that has fio on its PATH will do. Set newName to the one in your registry.
  - name: stowage
    newName: stowage
    newTag: 0.2.0
