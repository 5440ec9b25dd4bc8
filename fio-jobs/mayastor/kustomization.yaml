# The same Jobs on OpenEBS Mayastor, which must be installed, with pools on three nodes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: fio-mayastor
resources:
  - ../base
  - classes.yaml
images:
  # Any image that has fio on its PATH will do. Set newName to the one in your registry.
  - name: stowage
    newName: stowage
    newTag: 0.2.0
replacements:
  # Turns each claim's class from stowage-N into fio-mayastor-N.
  - source: {kind: Namespace, fieldPath: metadata.name}
    targets:
      - select: {kind: PersistentVolumeClaim}
        fieldPaths: [spec.storageClassName]
        options: {delimiter: "-", index: 0}
