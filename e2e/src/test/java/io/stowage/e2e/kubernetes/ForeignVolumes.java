package io.stowage.e2e.kubernetes;

/** Claims on volumes that are not Stowage's, and files to fill them with. */
final class ForeignVolumes {
    /** Fills the directory $1 with what a plain copy would get wrong. */
    static final String PLANT = """
        cd "$1"
        mkdir -p 'a dir/empty' shared
        head -c 300000 /dev/urandom >'a dir/data'
        echo odd >$'-n\\n$(odd) \\xff'
        echo secret >private
        echo program >program
        ln 'a dir/data' link
        ln -s /nowhere dangling
        mkfifo fifo
        truncate -s 24M sparse
        echo middle | dd of=sparse bs=1M seek=9 conv=notrunc status=none
        chown -h 1234:5678 . private program dangling shared
        chmod 000 private
        chmod 4755 program
        chmod 3775 . shared
        touch -d '2001-02-03 04:05:06.789' 'a dir/data' 'a dir'
        """;

    /** Prints a digest of the names, data, owners, modes, times, links and attributes in the directory $1. */
    static final String FINGERPRINT = """
        set -o pipefail
        tar -C "$1" -cf - --sort=name --numeric-owner --acls --xattrs --xattrs-include='*' --format=pax \\
          --pax-option=exthdr.name=%d/%f.pax,delete=atime,delete=ctime . | sha256sum
        """;

    private ForeignVolumes() {}

    /** A claim of 32Mi in the class "foreign", bound to a local volume of the same name that is deleted with it. */
    static String local(String namespace, String name, Object path, String node, String volumeMode) {
        return """
            ---
            apiVersion: v1
            kind: PersistentVolume
            metadata: {name: NAME}
            spec:
              capacity: {storage: 32Mi}
              accessModes: [ReadWriteOnce]
              volumeMode: MODE
              storageClassName: foreign
              persistentVolumeReclaimPolicy: Delete
              claimRef: {namespace: %3$s, name: NAME}
              local: {path: "%s"}
              nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]}}
            ---
            apiVersion: v1
            kind: PersistentVolumeClaim
            metadata: {name: NAME, namespace: %s, labels: {app: shop}, annotations: {note: kept}}
            spec:
              storageClassName: foreign
              volumeName: NAME
              volumeMode: MODE
              accessModes: [ReadWriteOnce]
              resources: {requests: {storage: 32Mi}}
            """.replace("NAME", name).replace("MODE", volumeMode).formatted(path, node, namespace);
    }
}
