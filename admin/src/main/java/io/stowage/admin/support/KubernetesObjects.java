package io.stowage.admin.support;

import static io.stowage.admin.KubernetesApi.CSI_DRIVER;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.admin.UserError;
import io.stowage.admin.support.Jobs.Job;
import io.stowage.crds.Names;
import io.stowage.resources.ResourceKind;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Chooses the objects and events that concern Stowage. Other drivers' volumes and users' pods are left out. */
final class KubernetesObjects {
    static final String CHART_LABEL = ApiReader.query("labelSelector", "app.kubernetes.io/name=stowage");

    private static final String MIGRATION_LABEL = ApiReader.query("labelSelector", Names.MIGRATION);

    /** Together they select Stowage's pods. */
    static final List<String> POD_LABELS = List.of(CHART_LABEL, MIGRATION_LABEL);

    private static final String CORE = "/api/v1";
    private static final String STORAGE = "/apis/storage.k8s.io/v1";
    private static final String SNAPSHOTS = "/apis/snapshot.storage.k8s.io/v1";
    private static final String GROUPS = "/apis/groupsnapshot.storage.k8s.io/v1";
    private static final String CLAIM = "PersistentVolumeClaim";

    /** How the kubelet and the attach controller name a PersistentVolume, in an event about a user's pod. */
    private static final Pattern VOLUME_IN_MESSAGE = Pattern.compile("volume \"([^\"]+)\"");

    /** An event's path to a container, such as spec.initContainers{name}. */
    private static final Pattern CONTAINER_IN_PATH = Pattern.compile("\\{(.+)}");

    private final ApiReader api;
    private final String namespace;
    private final BundleArchive archive;
    private final Versions versions;

    /** The objects so far, by which later kinds and the events are chosen. */
    private final Set<Key> collected = ConcurrentHashMap.newKeySet();

    private final Map<Key, Containers> containersOfPods = new HashMap<>();

    private record Key(String kind, String namespace, String name) {
        static Key of(JsonNode kind, JsonNode reference) {
            return new Key(
                    kind.asText(),
                    reference.path("namespace").asText(),
                    reference.path("name").asText());
        }
    }

    KubernetesObjects(ApiReader api, String namespace, BundleArchive archive, Versions versions) {
        this.api = api;
        this.namespace = namespace;
        this.archive = archive;
        this.versions = versions;
    }

    /** Stowage's own kinds have a queue of their own, or a week of hourly snapshots would use up the others' time. */
    void start(Jobs jobs) {
        jobs.startInOrder(ownKinds());
        jobs.startInOrder(otherKinds());
    }

    /** Snapshots come last for the same reason. */
    private List<Job> ownKinds() {
        return ResourceKind.ALL.stream()
                .sorted(Comparator.comparing(ResourceKind.SNAPSHOT::equals))
                .map(kind ->
                        "/apis/" + HasMetadata.getApiVersion(kind.type()) + "/" + HasMetadata.getPlural(kind.type()))
                .map(path -> kind(path, "", AllowedFields::ofStowage))
                .toList();
    }

    private List<Job> otherKinds() {
        List<Job> jobs = new ArrayList<>(installation());
        jobs.add(new Job("migrations", this::addMigrations));
        jobs.addAll(storage());
        jobs.add(new Job("events", this::addEvents));
        return jobs;
    }

    private List<Job> installation() {
        String here = "/namespaces/" + namespace;
        return List.of(
                kind(CORE + "/nodes", "", AllowedFields.NODE),
                kind(CORE + "/namespaces", named(namespace), AllowedFields.PLAIN),
                new Job("resources/pods", this::addPods),
                kind("/apis/apps/v1" + here + "/daemonsets", CHART_LABEL, AllowedFields.WORKLOAD),
                kind("/apis/apps/v1" + here + "/deployments", CHART_LABEL, AllowedFields.WORKLOAD),
                kind(CORE + here + "/services", CHART_LABEL, AllowedFields.PLAIN),
                kind(CORE + here + "/resourcequotas", "", AllowedFields.PLAIN),
                kind("/apis/policy/v1" + here + "/poddisruptionbudgets", CHART_LABEL, AllowedFields.PLAIN),
                kind("/apis/networking.k8s.io/v1" + here + "/networkpolicies", "", AllowedFields.PLAIN),
                kind(
                        "/apis/coordination.k8s.io/v1" + here + "/leases",
                        "",
                        lease -> lease.at("/metadata/name").asText().contains("stowage"),
                        AllowedFields.PLAIN));
    }

    private List<Job> storage() {
        return List.of(
                kind(STORAGE + "/csidrivers", named(CSI_DRIVER), AllowedFields.PLAIN),
                kind(STORAGE + "/csinodes", "", AllowedFields.PLAIN),
                kind(
                        STORAGE + "/namespaces/" + namespace + "/csistoragecapacities",
                        ApiReader.query("labelSelector", "csi.storage.k8s.io/drivername=" + CSI_DRIVER),
                        AllowedFields.CAPACITY),
                kind(STORAGE + "/storageclasses", "", ofDriver("/provisioner"), AllowedFields.CLASS),
                optional(STORAGE + "/volumeattributesclasses", ofDriver("/driverName"), AllowedFields.CLASS),
                kind(CORE + "/persistentvolumes", "", ofDriver("/spec/csi/driver"), AllowedFields.PERSISTENT_VOLUME),
                kind(
                        CORE + "/persistentvolumeclaims",
                        "",
                        refersTo("PersistentVolume", "/spec/volumeName")
                                .or(refersTo("StorageClass", "/spec/storageClassName"))
                                .or(ofDriver("/metadata/annotations/volume.kubernetes.io~1storage-provisioner")),
                        AllowedFields.PLAIN),
                kind(STORAGE + "/volumeattachments", "", ofDriver("/spec/attacher"), AllowedFields.ATTACHMENT),
                optional(SNAPSHOTS + "/volumesnapshotclasses", ofDriver("/driver"), AllowedFields.CLASS),
                optional(SNAPSHOTS + "/volumesnapshotcontents", ofDriver("/spec/driver"), AllowedFields.PLAIN),
                optional(
                        SNAPSHOTS + "/volumesnapshots",
                        refersTo("VolumeSnapshotContent", "/status/boundVolumeSnapshotContentName")
                                .or(snapshot -> collected.contains(new Key(
                                        CLAIM,
                                        snapshot.at("/metadata/namespace").asText(),
                                        snapshot.at("/spec/source/persistentVolumeClaimName")
                                                .asText()))),
                        AllowedFields.PLAIN),
                optional(GROUPS + "/volumegroupsnapshotclasses", ofDriver("/driver"), AllowedFields.CLASS),
                optional(GROUPS + "/volumegroupsnapshotcontents", ofDriver("/spec/driver"), AllowedFields.PLAIN),
                optional(
                        GROUPS + "/volumegroupsnapshots",
                        refersTo("VolumeGroupSnapshotClass", "/spec/volumeGroupSnapshotClassName"),
                        AllowedFields.PLAIN));
    }

    private static String named(String name) {
        return ApiReader.query("fieldSelector", "metadata.name=" + name);
    }

    private static Predicate<JsonNode> ofDriver(String pointer) {
        return object -> object.at(pointer).asText().equals(CSI_DRIVER);
    }

    private Predicate<JsonNode> refersTo(String kind, String pointer) {
        return object -> collected.contains(new Key(kind, "", object.at(pointer).asText()));
    }

    private Job kind(String path, String selectors, UnaryOperator<JsonNode> fields) {
        return kind(path, selectors, _ -> true, fields);
    }

    private Job kind(String path, String selectors, Predicate<JsonNode> wanted, UnaryOperator<JsonNode> fields) {
        String name = "resources" + path.substring(path.lastIndexOf('/'));
        return new Job(name, () -> {
            try (ListFiles list = new ListFiles(archive, name)) {
                api.list(path, selectors, object -> {
                    if (wanted.test(object)) {
                        add(list, fields.apply(object));
                    }
                });
            }
        });
    }

    private void add(ListFiles list, JsonNode kept) throws IOException {
        list.add(kept);
        versions.see(kept);
        collected.add(Key.of(kept.path("kind"), kept.path("metadata")));
    }

    private void addPods() throws IOException {
        try (ListFiles list = new ListFiles(archive, "resources/pods")) {
            for (String label : POD_LABELS) {
                api.list(CORE + "/namespaces/" + namespace + "/pods", label, pod -> {
                    add(list, AllowedFields.ofPod(pod));
                    containersOfPods.put(Key.of(pod.path("kind"), pod.path("metadata")), Containers.of(pod));
                });
            }
        }
    }

    /** The old volumes don't count as collected, since their events are another driver's. */
    private void addMigrations() throws IOException {
        try (ListFiles list = new ListFiles(archive, "migrations")) {
            api.list(CORE + "/persistentvolumes", MIGRATION_LABEL, old -> list.add(AllowedFields.ofMigration(old)));
        }
    }

    /** A kind that many clusters don't have, so that nothing is missing without it. */
    private Job optional(String path, Predicate<JsonNode> wanted, UnaryOperator<JsonNode> fields) {
        Job job = kind(path, "", wanted, fields);
        return new Job(job.part(), () -> {
            try {
                job.work().run();
            } catch (ApiReader.Refusal e) {
                if (e.status() != HttpURLConnection.HTTP_NOT_FOUND) {
                    throw e;
                }
            }
        });
    }

    private void addEvents() throws IOException {
        try (ListFiles list = new ListFiles(archive, "events")) {
            ApiReader.Visitor add = event -> {
                if (concernsUs(event)) {
                    ObjectNode kept = (ObjectNode) AllowedFields.EVENT.apply(event);
                    list.add(mayQuoteForeignContainer(event) ? kept.set("message", Fields.REMOVED) : kept);
                }
            };
            try {
                api.list(CORE + "/events", "", add);
            } catch (ApiReader.Refusal e) {
                if (e.status() != HttpURLConnection.HTTP_FORBIDDEN) {
                    throw e;
                }
                archive.missing("events of other namespaces", UserError.describe(e));
                api.list(CORE + "/namespaces/" + namespace + "/events", "", add);
            }
        }
    }

    /** The kubelet quotes the commands and the output of probes and hooks. */
    private boolean mayQuoteForeignContainer(JsonNode event) {
        JsonNode about = event.path("involvedObject");
        Containers containers = containersOfPods.getOrDefault(Key.of(about.path("kind"), about), Containers.OF_ANY_POD);
        return CONTAINER_IN_PATH
                .matcher(about.path("fieldPath").asText())
                .results()
                .anyMatch(name -> !containers.ours().contains(name.group(1)));
    }

    /** An event outlasts its object, so it does not do to look only among those that were collected. */
    private boolean concernsUs(JsonNode event) {
        JsonNode about = event.path("involvedObject");
        Key key = Key.of(about.path("kind"), about);
        return collected.contains(key)
                || about.path("apiVersion").asText().startsWith(Names.GROUP + "/")
                || (key.namespace().equals(namespace) && key.name().startsWith("stowage"))
                || event.at("/source/component").asText().contains("stowage")
                || VOLUME_IN_MESSAGE
                        .matcher(event.path("message").asText())
                        .results()
                        .anyMatch(volume -> collected.contains(new Key("PersistentVolume", "", volume.group(1))));
    }
}
