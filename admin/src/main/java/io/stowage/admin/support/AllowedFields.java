package io.stowage.admin.support;

import static io.stowage.admin.support.Fields.keep;
import static io.stowage.admin.support.Fields.valuesOf;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.stowage.admin.text.Json;
import io.stowage.crds.Names;
import java.util.function.UnaryOperator;

/** What a bundle holds of each kind of object. A field is kept whole only if its schema has no room for a secret. */
final class AllowedFields {
    private static final UnaryOperator<JsonNode> LABELS = valuesOf("""
            ([-.a-z]+\\.)?(stowage|kubernetes|k8s)\\.io/.+ | helm\\.sh/chart | controller-revision-hash
            | pod-template-(hash|generation)""");

    /** Not stowage.io/claim-labels and stowage.io/migration, which repeat the user's labels and annotations. */
    private static final UnaryOperator<JsonNode> ANNOTATIONS = valuesOf("""
            stowage\\.io/(claim|copy-tasks|drain|encrypted|for-clone|importing|installation|migrated-claim|nfs-clients
              |node|provisioning-for|recovered|replaced-on-drain|requested-bytes|restoring|share|volume)
            | backup\\.stowage\\.io/.+ | meta\\.helm\\.sh/release-name(space)? | deployment\\.kubernetes\\.io/revision
            | volume\\.kubernetes\\.io/(selected-node|storage-provisioner) | pv\\.kubernetes\\.io/provisioned-by
            | (storageclass|(group)?snapshot\\.storage)\\.kubernetes\\.io/is-default-class""");

    /** Stowage's own, and Kubernetes', which name Secrets but hold none. Other drivers' may be passwords. */
    private static final UnaryOperator<JsonNode> PARAMETERS = valuesOf("""
            (?i) replicas | minReplicas | parity | hotBudget | foldAfter | (iops|bandwidth|rebuild|snapshotSpace)Limit
            | locality | poolSelector | replaceAfter | scrubInterval | trim | encrypted | fsType | protocol | freeze
            | formatted | (encrypted)?volumeUuid | nfsServer
            | csi\\.storage\\.k8s\\.io/(fstype|[-a-z]*secret-name(space)?|pvc?/name(space)?)""");

    private static final Fields METADATA = keep("""
                    name namespace uid resourceVersion generation creationTimestamp deletionTimestamp finalizers
                    ownerReferences""").with("labels", LABELS).with("annotations", ANNOTATIONS);

    private static final Fields OBJECT = keep("apiVersion kind").with("metadata", METADATA);

    /** Selectors choose nodes and pools by any label, so placement cannot be understood without them all. */
    private static final Fields SELECTABLE = OBJECT.with("metadata", METADATA.with("labels", UnaryOperator.identity()));

    /** For a kind whose spec and status have only names, numbers, selectors and messages. */
    static final Fields PLAIN = OBJECT.with("spec status", UnaryOperator.identity());

    static final Fields NODE = SELECTABLE
            .with("spec", keep("unschedulable taints podCIDRs"))
            .with("status", keep("capacity allocatable conditions addresses nodeInfo volumesInUse volumesAttached"));

    /** Other kinds of volume have free options, so only their names are kept. */
    private static final Fields POD_VOLUME =
            keep("name hostPath emptyDir persistentVolumeClaim nfs secret configMap projected downwardAPI");

    private static final Fields POD_SPEC = keep("""
            nodeName nodeSelector affinity tolerations topologySpreadConstraints priorityClassName hostNetwork
            hostPID dnsPolicy serviceAccountName securityContext restartPolicy terminationGracePeriodSeconds""").with("volumes", POD_VOLUME);

    private static final Fields POD_STATUS = keep("phase reason message conditions hostIP podIP startTime qosClass");

    static final Fields WORKLOAD = PLAIN.with(
            "spec", keep("replicas selector strategy updateStrategy paused").with("template", AllowedFields::ofPod));

    /** Any of the classes: of storage, of attributes, or of snapshots. */
    static final Fields CLASS = OBJECT.with(
                    "provisioner driver driverName reclaimPolicy deletionPolicy volumeBindingMode allowVolumeExpansion"
                            + " allowedTopologies mountOptions",
                    UnaryOperator.identity())
            .with("parameters", PARAMETERS);

    static final Fields PERSISTENT_VOLUME =
            PLAIN.with("spec", keep("""
                            capacity accessModes claimRef persistentVolumeReclaimPolicy storageClassName volumeMode
                            mountOptions nodeAffinity volumeAttributesClassName""").with("csi", keep("""
                                            driver volumeHandle fsType readOnly nodeStageSecretRef nodePublishSecretRef
                                            nodeExpandSecretRef""").with("volumeAttributes", PARAMETERS)));

    static final Fields ATTACHMENT = OBJECT.with(
                    "spec", keep("attacher nodeName").with("source", keep("persistentVolumeName")))
            .with("status", keep("attached attachError detachError").with("attachmentMetadata", PARAMETERS));

    static final Fields CAPACITY =
            OBJECT.with("storageClassName nodeTopology capacity maximumVolumeSize", UnaryOperator.identity());

    /** Its plan holds the whole claim, with the user's labels and annotations. */
    private static final Fields MIGRATION = keep("step newVolume failure")
            .with(
                    "plan",
                    keep("id reclaimPolicy storageClass newReclaimPolicy encrypted sizeBytes resized namespace node")
                            .with("original", PLAIN));

    /** A volume of any driver, whose handle and options may hold a password. */
    private static final Fields OLD_VOLUME = OBJECT.with("status", keep("phase"))
            .with(
                    "spec",
                    keep("capacity accessModes claimRef persistentVolumeReclaimPolicy storageClassName volumeMode nodeAffinity")
                            .with("csi", keep("driver fsType")));

    static final Fields EVENT = keep("""
                    apiVersion kind type reason message count firstTimestamp lastTimestamp eventTime series involvedObject
                    source reportingComponent""").with("metadata", keep("name namespace creationTimestamp"));

    private static final Fields POOL = SELECTABLE.with("spec status", UnaryOperator.identity());

    private AllowedFields() {}

    /** Takes one of Stowage's pods, or the template of one. */
    static JsonNode ofPod(JsonNode pod) {
        UnaryOperator<JsonNode> containers = Containers.of(pod)::filter;
        return OBJECT.with("spec", POD_SPEC.with("containers initContainers", containers))
                .with("status", POD_STATUS.with("containerStatuses initContainerStatuses", containers))
                .apply(pod);
    }

    /** The volume that a migration leaves, with the record from its annotation as the field {@code migration}. */
    static JsonNode ofMigration(JsonNode oldVolume) {
        ObjectNode kept = (ObjectNode) OLD_VOLUME.apply(oldVolume);
        String record =
                oldVolume.at("/metadata/annotations").path(Names.MIGRATION).asText();
        try {
            return kept.set("migration", MIGRATION.apply(Json.parse(record, JsonNode.class)));
        } catch (JsonProcessingException _) {
            // Its message would quote the record.
            return kept.put("migration", "its record is damaged");
        }
    }

    /** Stowage's own kinds refer to secrets only by name. But a replica's label encodes the user's labels. */
    static JsonNode ofStowage(JsonNode resource) {
        JsonNode kept = (resource.path("kind").asText().equals("StoragePool") ? POOL : PLAIN).apply(resource);
        kept.path("status")
                .findParents("label")
                .forEach(replica -> ((ObjectNode) replica).set("label", Fields.REMOVED));
        return kept;
    }
}
