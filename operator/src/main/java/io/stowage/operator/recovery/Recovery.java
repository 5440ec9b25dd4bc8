package io.stowage.operator.recovery;

import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.Names;
import io.stowage.crds.RevertRequest;
import io.stowage.crds.RevertStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.UnknownReplica;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.wire.ReplicaLabels;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.resources.Event;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.Retry;
import io.stowage.resources.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Recreates lost volumes, and resumes halted ones, from the newest record on the pools. It reads only resources, into
 * which the gateway has copied the replicas' labels. It deletes nothing, and can be repeated.
 */
public final class Recovery {
    private static final int ATTEMPTS_MAX = 50;

    /** What became of one volume or, if {@code snapshot} is not empty, of that snapshot of it. */
    public record Outcome(String volume, String snapshot, boolean recovered, String message) {
        Outcome(String volume, boolean recovered, String message) {
            this(volume, "", recovered, message);
        }
    }

    private final ResourceStore store;
    private final boolean force;
    private final List<StoragePool> pools;

    private Recovery(ResourceStore store, boolean force) {
        this.store = store;
        this.force = force;
        pools = store.pools().list();
    }

    /**
     * One outcome for each volume and snapshot that needed recovery. A pool lists a limited number of unknown replicas,
     * so after hundreds of recoveries another run may find more.
     *
     * @param force go on without pools that are not reporting, at the risk of serving older data than they hold
     */
    public static List<Outcome> run(ResourceStore store, boolean force) {
        return new Recovery(store, force).run();
    }

    private List<Outcome> run() {
        Map<String, List<Evidence.FoundReplica>> unknownByVolumeId = new TreeMap<>();
        for (StoragePool pool : pools) {
            if (pool.ready()) {
                for (UnknownReplica replica : pool.status().unknownReplicas()) {
                    unknownByVolumeId
                            .computeIfAbsent(replica.volumeId(), _ -> new ArrayList<>())
                            .add(new Evidence.FoundReplica(
                                    replica.replicaId(), pool, ReplicaLabels.decode(replica.label())));
                }
            }
        }
        List<Outcome> outcomes = new ArrayList<>();
        for (BlockVolume volume : store.volumes().list()) {
            List<Evidence.FoundReplica> unknownReplicas =
                    Objects.requireNonNullElse(unknownByVolumeId.remove(volume.volumeId()), List.of());
            if (needsResume(volume, unknownReplicas)) {
                outcomes.add(attempt(volume.name(), () -> resume(volume.name(), volume.volumeId(), unknownReplicas)));
            }
        }
        unknownByVolumeId.forEach((volumeId, replicas) -> {
            if (replicas.stream().anyMatch(replica -> !replica.pool().getSpec().forget())) {
                outcomes.add(
                        attempt(replicas.getFirst().label().getVolume().getName(), () -> remake(volumeId, replicas)));
            }
        });
        outcomes.addAll(LostSnapshots.recover(store));
        return outcomes;
    }

    private static boolean needsResume(BlockVolume volume, List<Evidence.FoundReplica> unknownReplicas) {
        VolumeRecord record = volume.status().record();
        return record != null
                && !record.members().isEmpty()
                && volume.status().afterlife() != BlockVolumeStatus.Afterlife.HANDING_OVER
                && (!record.halted().isEmpty()
                        || unknownReplicas.stream()
                                .anyMatch(replica -> ReplicaLabels.aheadOf(replica.label(), record)));
    }

    private static Outcome attempt(String name, Supplier<Outcome> action) {
        try {
            return Retry.onConflict(ATTEMPTS_MAX, action);
        } catch (IllegalArgumentException | IllegalStateException | StoreException e) {
            return new Outcome(name, false, String.valueOf(e.getMessage()));
        }
    }

    private Outcome resume(String name, String volumeId, List<Evidence.FoundReplica> unknownReplicas) {
        BlockVolume volume = store.volumes().get(name).orElse(null);
        VolumeRecord record = volume == null ? null : volume.status().record();
        if (volume == null
                || record == null
                || !record.volumeId().equals(volumeId)
                || record.halted().isEmpty()) {
            throw new IllegalStateException("it is changing: run `stowage recover` again");
        }
        Evidence evidence = new Evidence(volumeId, unknownReplicas, volume.status(), pools);
        ReplicaLabel newest = newest(evidence);
        return write(volume, status(evidence, newest, volume.getSpec().attachment()), newest, "advanced");
    }

    private Outcome remake(String volumeId, List<Evidence.FoundReplica> replicas) {
        Evidence evidence = new Evidence(volumeId, replicas, BlockVolumeStatus.NONE, pools);
        ReplicaLabel newest = newest(evidence);
        status(evidence, newest, null); // Fails before anything is created.
        String name = newest.getVolume().getName();
        String suffix = "-" + volumeId.substring(0, Math.min(8, volumeId.length()));
        String spareName = name.substring(0, Math.min(name.length(), Names.VOLUME_LENGTH_MAX - suffix.length()))
                        .replaceAll("[.-]+$", "")
                + suffix;
        for (String candidate : List.of(name, spareName)) {
            BlockVolume volume = store.volumes().get(candidate).orElseGet(() -> create(candidate, volumeId, newest));
            if (volume.volumeId().equals(volumeId)) {
                return new Outcome(candidate, true, "it was recovered meanwhile");
            }
            if (volume.status().record() == null && !volume.isMarkedForDeletion() && BackupMarks.restoring(volume)) {
                volume = takeFromRestore(volume, newest);
            }
            if (volume.status().record() == null
                    && !volume.isMarkedForDeletion()
                    && volume.getSpec().sizeBytes() >= newest.getVolume().getSizeBytes()) {
                return write(
                        volume,
                        status(evidence, newest, volume.getSpec().attachment()),
                        newest,
                        candidate.equals(name)
                                ? "restored"
                                : "restored under a new name, as " + name + " is another volume now,");
            }
        }
        throw new IllegalStateException("the names " + name + " and " + spareName + " both belong to other volumes");
    }

    /**
     * Takes over a volume that a BackupRestore has created after it was applied again. The restore would otherwise
     * write its backup over the recovered data.
     */
    private BlockVolume takeFromRestore(BlockVolume volume, ReplicaLabel newest) {
        BlockVolume described = ReplicaLabels.resource(volume.name(), newest.getVolume(), newest.hasRecord());
        BlockVolume copy = volume.withSpec(described
                .getSpec()
                .with()
                .shared(volume.getSpec().shared())
                .attachment(volume.getSpec().attachment())
                .attachments(volume.getSpec().attachments())
                .nfsClients(volume.getSpec().nfsClients())
                .build());
        copy.getMetadata().setLabels(described.getMetadata().getLabels());
        copy.getMetadata().setAnnotations(described.getMetadata().getAnnotations());
        BackupMarks.set(copy, Names.RECOVERED_ANNOTATION, newest.getVolume().getId());
        return store.volumes().update(copy);
    }

    private BlockVolume create(String name, String volumeId, ReplicaLabel newest) {
        // A label cannot tell whether a filesystem was made since, so a volume that was ever opened is never formatted.
        BlockVolume volume = ReplicaLabels.resource(name, newest.getVolume(), newest.hasRecord());
        volume.getMetadata().getAnnotations().put(Names.RECOVERED_ANNOTATION, volumeId);
        return store.volumes().create(volume);
    }

    private ReplicaLabel newest(Evidence evidence) {
        ReplicaLabel newest = evidence.newest()
                .orElseThrow(() -> new IllegalStateException("none of its replicas has been reported"));
        if (evidence.truncated()) {
            throw new IllegalStateException(
                    "a pool has more unknown replicas than it can list at once: run `stowage recover` again");
        }
        List<String> gaps = evidence.gaps(newest);
        if (!gaps.isEmpty() && !force) {
            throw new IllegalStateException("newer data may exist, as " + String.join(", and ", gaps)
                    + "; wait for it, or use --force to go on without it");
        }
        return newest;
    }

    private static BlockVolumeStatus status(
            Evidence evidence, ReplicaLabel newest, @Nullable AttachmentRequest request) {
        return evidence.status(newest, request)
                .orElseThrow(() -> new IllegalStateException("only replicas that never got its data were found"));
    }

    private Outcome write(BlockVolume volume, BlockVolumeStatus status, ReplicaLabel newest, String verb) {
        // A spec that was restored may be from before a conversion.
        BlockVolumeSpec spec = status.parityScheme()
                .map(scheme -> volume.getSpec()
                        .withMinReplicas(Math.min(volume.getSpec().minReplicas(), scheme.replicas()))
                        .withParityScheme(scheme))
                .orElse(volume.getSpec());
        BlockVolume current =
                spec.equals(volume.getSpec()) ? volume : store.volumes().update(volume.withSpec(spec));
        store.volumes()
                .updateStatus(current.withStatus(
                        withoutNewRevert(status, volume.getSpec().revert())));
        String message = verb
                + (newest.hasRecord()
                        ? " from the record of epoch " + newest.getRecord().getEpoch()
                        : " from replicas that were never opened")
                + ", in sync on "
                + status.members().stream()
                        .filter(Member::inSync)
                        .map(Member::node)
                        .collect(Collectors.joining(", "));
        store.publish(volume, Event.normal("Recovered", message));
        return new Outcome(volume.name(), true, message);
    }

    /** A spec that was restored, or applied again, may still ask for a revert that was done long ago. */
    private static BlockVolumeStatus withoutNewRevert(BlockVolumeStatus status, @Nullable RevertRequest request) {
        RevertStatus answer = status.revert();
        return request == null
                        || (answer != null
                                && answer.finished()
                                && answer.request().equals(request.request()))
                ? status
                : status.withRevert(new RevertStatus(
                        request.request(), true, "the request is from before the volume was recovered"));
    }
}
