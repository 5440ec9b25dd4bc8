package io.stowage.admin;

import io.grpc.StatusRuntimeException;
import io.stowage.crds.Attachment;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Encryption;
import io.stowage.crds.Member;
import io.stowage.crds.Names;
import io.stowage.crds.RevertRequest;
import io.stowage.crds.RevertStatus;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.Sizes;
import io.stowage.crds.Space;
import io.stowage.crds.StoragePool;
import io.stowage.crds.Tombstone;
import io.stowage.crds.VolumeSource;
import io.stowage.operator.planner.placement.Placement;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Volume operations. Each returns when it is done, or throws a {@link UserError}. */
public final class VolumeOperations {
    /** A scrub or a revert reports no progress, so its timeout is extended by the time that it needs at this speed. */
    private static final long SCRUB_BYTES_PER_SECOND_MIN = 10L << 20;

    private final Cluster cluster;
    private final ResourceStore store;
    private final Waiter waiter;

    public VolumeOperations(Cluster cluster, Waiter waiter) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.waiter = waiter;
    }

    public BlockVolume get(String name) {
        UserError.check(() -> Names.checkVolume(name));
        return store.volumes()
                .get(name)
                .orElseThrow(() -> new UserError(
                        ErrorKind.NOT_FOUND, "there is no volume " + name + "; see 'stowage volume list'"));
    }

    /** Leaves out holders: the hidden volumes that keep the snapshots of deleted ones. */
    public List<BlockVolume> list() {
        return store.volumes().list().stream()
                .filter(volume -> !volume.holder())
                .toList();
    }

    public BlockVolume create(String name, long sizeBytes, int replicas) {
        return create(name, BlockVolumeSpec.of(sizeBytes, replicas));
    }

    /** If the volume is invalid or no pool has room, no resource is left behind. */
    public BlockVolume create(String name, BlockVolumeSpec spec) {
        BlockVolume wanted = UserError.checked(() -> BlockVolume.of(name, spec));
        if (wanted.holder()) {
            throw new UserError(
                    ErrorKind.INVALID,
                    "names like " + name + " are kept for deleted volumes that have snapshots; choose another name");
        }
        cluster.requireControlPlane();
        if (store.volumes().get(name).isPresent()) {
            throw exists(name);
        }
        Encryption.mark(wanted, isEncrypted(spec.source()));
        Placement.whyNot(store, spec).ifPresent(reason -> {
            throw unplaceable(name, reason);
        });
        try {
            store.volumes().create(wanted);
        } catch (StoreException e) {
            throw e.reason() == StoreException.Reason.EXISTS ? exists(name) : e;
        }
        BlockVolume volume = await(
                name,
                "to be usable",
                seen -> seen.usable() || placementFailure(seen).isPresent() ? done() : pending(seen));
        if (!volume.usable()) {
            // Another volume took the room after the check above.
            delete(name);
            throw unplaceable(name, placementFailure(volume).orElseGet(volume.status()::message));
        }
        return volume;
    }

    private boolean isEncrypted(@Nullable VolumeSource source) {
        if (source == null) {
            return false;
        }
        return source.snapshot().isEmpty()
                ? store.volumes().get(source.volume()).filter(Encryption::of).isPresent()
                : store.snapshots()
                        .get(source.snapshot())
                        .filter(snapshot -> snapshot.status().encrypted())
                        .isPresent();
    }

    public BlockVolume attach(String name, String node, boolean force) {
        return attach(name, node, force, false);
    }

    /** Adds the node if the volume is shared. With {@code force}, the attachment is a new one, which fences the last. */
    public BlockVolume attach(String name, String node, boolean force, boolean readOnly) {
        requireUnfaulted(name);
        cluster.requireNode(node);
        BlockVolume before = get(name);
        if (BackupMarks.restoring(before)) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "volume " + name + " cannot be attached: "
                            + before.attachmentFailure().orElseThrow());
        }
        store.volumes().edit(name, volume -> volume.withSpec(AttachmentSpecs.attach(volume, node, readOnly, force)));
        return await(name, "to be served on " + node, volume -> {
            if (!volume.getSpec().attachedNodes().contains(node)) {
                throw new UserError(ErrorKind.CONFLICT, "someone else detached or moved volume " + name + " meanwhile");
            }
            volume.attachmentFailure(node).ifPresent(reason -> {
                throw new UserError("volume " + name + " cannot be served: " + reason);
            });
            return volume.servingOn(node) ? done() : pending(volume);
        });
    }

    /** The URL of an attached volume, with the CHAP secret that only its node's agent knows. */
    public String url(BlockVolume volume, AgentClient agent) {
        List<String> ids = Stream.concat(
                        volume.requestedAttachment().map(Attachment::id).stream(),
                        volume.status().sharers().stream().map(sharer -> sharer.id()))
                .toList();
        waiter.until("the LUN of volume " + volume.name(), () -> {
            try {
                return ids.contains(agent.lun(volume.name()).getAttachmentId())
                        ? done()
                        : Optional.of("the agent serves another attachment");
            } catch (StatusRuntimeException e) {
                return Optional.of("the agent at " + agent.socket() + " says " + e.getMessage());
            }
        });
        return AgentClient.url(agent.lun(volume.name()));
    }

    public void detach(String name) {
        get(name);
        cluster.requireControlPlane();
        store.volumes().edit(name, volume -> volume.withSpec(AttachmentSpecs.detachAll(volume.getSpec())));
        waiter.until(
                "volume " + name + " to be detached",
                () -> store.volumes()
                        .get(name)
                        .filter(volume -> !volume.detached())
                        .map(_ -> "the control plane has not ended the attachment yet"));
    }

    /**
     * Needs nothing from that node. It returns once the target has shut the node out or, with {@code force}, once the control
     * plane has told it to.
     */
    public void detach(String name, String node, boolean force) {
        BlockVolume before = get(name);
        cluster.requireControlPlane();
        // A node that is gone can still be detached, but a misspelt name must not pass for success.
        if (!before.getSpec().usingNodes().contains(node) && !before.grantedTo(node)) {
            cluster.requireNode(node);
        }
        store.volumes().edit(name, volume -> volume.withSpec(AttachmentSpecs.detach(volume.getSpec(), node)));
        await(name, "to be detached from " + node, volume -> {
            if (volume.grantedTo(node)) {
                return Optional.of("the control plane has not ended the attachment yet");
            }
            return force || volume.released(node)
                    ? done()
                    : Optional.of("the target on "
                            + volume.status().attachment().map(Attachment::node).orElse("another node")
                            + " has not confirmed it; --force does not wait for that");
        });
    }

    /** The volume, if it can be deleted now. */
    public BlockVolume checkDelete(String name) {
        BlockVolume volume = get(name);
        refuseHolder(volume);
        requireDetached(volume);
        cluster.requireControlPlane();
        return volume;
    }

    public void delete(String name) {
        BlockVolume deleting = checkDelete(name);
        store.volumes().delete(name);
        waiter.until(
                "volume " + name + " to be deleted",
                () -> store.volumes()
                        .get(name)
                        .filter(volume -> Objects.equals(
                                volume.getMetadata().getUid(),
                                deleting.getMetadata().getUid()))
                        .map(this::deletionObstacle));
    }

    /** Changes the spec, and refuses more replicas or shards than there is room for. */
    public void change(String name, Function<BlockVolumeSpec, BlockVolumeSpec> change) {
        requireLive(name);
        store.volumes().edit(name, volume -> {
            BlockVolumeSpec spec = change.apply(volume.getSpec());
            if (spec.shared() != volume.getSpec().shared()) {
                requireDetached(volume);
            }
            UserError.check(spec::validate);
            volume.parityRefusal(spec).ifPresent(why -> {
                throw new UserError(ErrorKind.INVALID, why);
            });
            if (!spec.parity().isEmpty()
                    && !spec.parity().equals(volume.getSpec().parity())) {
                Placement.whyNotConvert(store, volume, spec).ifPresent(why -> {
                    throw new UserError(
                            ErrorKind.CONFLICT,
                            "volume " + name + " cannot be converted: " + why + "; see 'stowage pool list'");
                });
            }
            if (spec.replicas() > volume.getSpec().replicas()) {
                requireRoom(volume, spec.replicas());
            }
            return volume.withSpec(spec);
        });
    }

    /** If the control plane refuses the new size, the spec is set back to the old one. */
    public void expand(String name, long sizeBytes) {
        long wanted = UserError.checked(() -> Sizes.volumeBytes(sizeBytes));
        long currentBytes = requireLive(name).status().sizeBytes();
        if (wanted < currentBytes) {
            throw new UserError(
                    ErrorKind.INVALID, "volume " + name + " has " + Sizes.format(currentBytes) + ", and cannot shrink");
        }
        store.volumes().edit(name, volume -> volume.withSpec(volume.getSpec().withSizeBytes(sizeBytes)));
        Optional<String> refusal = await(
                        name,
                        "to grow",
                        volume -> volume.expanded() || volume.expansionRefusal().isPresent() ? done() : pending(volume))
                .expansionRefusal();
        if (refusal.isPresent()) {
            store.volumes()
                    .edit(
                            name,
                            volume -> volume.withSpec(volume.getSpec()
                                    .withSizeBytes(volume.status().sizeBytes())));
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "volume " + name + " is unchanged: " + refusal.get() + "; see 'stowage pool list'");
        }
    }

    /** Refuses what {@link #revert} would refuse, and changes nothing. */
    public BlockSnapshot checkRevert(String name, String snapshotName) {
        BlockVolume volume = requireUnfaulted(name);
        BlockSnapshot snapshot = new SnapshotOperations(cluster, waiter).requireReady(snapshotName);
        if (!snapshot.status().volumeId().equals(volume.volumeId())) {
            throw new UserError(
                    ErrorKind.INVALID,
                    snapshotName
                            + " is a snapshot of another volume; 'stowage volume create --from-snapshot' makes a new one from it");
        }
        requireDetached(volume);
        return snapshot;
    }

    public void revert(String name, String snapshotName) {
        long sizeBytes = checkRevert(name, snapshotName).status().sizeBytes();
        RevertRequest request = RevertRequest.to(snapshotName);
        store.volumes().edit(name, volume -> volume.withSpec(volume.getSpec().withRevert(request)));
        waiter.longerBy(Duration.ofSeconds(sizeBytes / SCRUB_BYTES_PER_SECOND_MIN))
                .until("the revert of volume " + name, () -> {
                    BlockVolume volume = get(name);
                    if (!request.equals(volume.getSpec().revert())) {
                        throw new UserError(
                                ErrorKind.CONFLICT, "someone else changed the revert of volume " + name + " meanwhile");
                    }
                    volume.revertOutcome()
                            .map(RevertStatus::failure)
                            .filter(failure -> !failure.isEmpty())
                            .ifPresent(failure -> {
                                throw new UserError("volume " + name + " was not reverted: " + failure);
                            });
                    return volume.revertOutcome().isPresent() ? done() : pending(volume);
                });
    }

    /** Waits until the volume has exactly the replicas and shards that its spec asks for, all in sync. */
    public void awaitReplicas(String name) {
        await(name, "to have its replicas", volume -> volume.complete() ? done() : pending(volume));
    }

    public ScrubStatus scrub(String name) {
        BlockVolume before = requireUnfaulted(name);
        String request = UUID.randomUUID().toString();
        store.volumes().edit(name, volume -> volume.withSpec(volume.getSpec().withScrubRequest(request)));
        Duration allowance = Duration.ofSeconds(before.getSpec().sizeBytes() / SCRUB_BYTES_PER_SECOND_MIN);
        waiter.longerBy(allowance).until("the scrub of volume " + name, () -> {
            BlockVolume volume = get(name);
            ScrubStatus scrub = scrubOf(volume);
            // Compare with the spec, not with our own request: a later request replaces ours, and its scrub serves
            // both.
            if (scrub.answered().equals(volume.getSpec().scrubRequest())) {
                return done();
            }
            return scrub.running().isEmpty() ? pending(volume) : Optional.of("it is running");
        });
        return scrubOf(get(name));
    }

    public BlockVolume awaitUsable(String name) {
        return await(name, "to be usable", volume -> volume.usable() ? done() : pending(volume));
    }

    private BlockVolume await(String name, String goal, Function<BlockVolume, Optional<String>> obstacle) {
        BlockVolume[] last = new BlockVolume[1];
        waiter.until("volume " + name + " " + goal, () -> {
            last[0] = get(name);
            return obstacle.apply(last[0]);
        });
        return last[0];
    }

    /** The volume, if it can be used now. */
    public BlockVolume requireUnfaulted(String name) {
        BlockVolume volume = requireLive(name);
        if (volume.status().phase() == BlockVolumeStatus.Phase.FAULTED) {
            throw faulted(volume);
        }
        return volume;
    }

    private static void requireDetached(BlockVolume volume) {
        List<String> nodes = volume.getSpec().usingNodes();
        if (!nodes.isEmpty()) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "volume " + volume.name() + " is attached to " + String.join(", ", nodes)
                            + "; run 'stowage volume detach " + volume.name() + "' first");
        }
    }

    private static void refuseHolder(BlockVolume volume) {
        if (volume.holder()) {
            throw new UserError(
                    ErrorKind.INVALID,
                    volume.name()
                            + " only holds the snapshots of a deleted volume, and goes with the last of them; see 'stowage snapshot list'");
        }
    }

    private BlockVolume requireLive(String name) {
        BlockVolume volume = get(name);
        refuseHolder(volume);
        if (volume.isMarkedForDeletion()) {
            throw new UserError(ErrorKind.CONFLICT, "volume " + name + " is being deleted");
        }
        cluster.requireControlPlane();
        return volume;
    }

    private void requireRoom(BlockVolume volume, int replicas) {
        Set<String> taken = volume.status().members().stream()
                .filter(Member::mirrors)
                .map(Member::node)
                .collect(Collectors.toSet());
        int more = replicas - taken.size();
        List<StoragePool> others = store.pools().list().stream()
                .filter(pool -> !taken.contains(pool.getSpec().node()))
                .toList();
        long bytes = volume.status().sizeBytes();
        if (more > 0
                && Space.largestVolumeBytes(
                                others, Space.reservedBytes(store.volumes().list()), more)
                        < bytes) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "volume %s cannot have %d replicas: that needs %s free in a ready pool on %d more %s"
                                    .formatted(
                                            volume.name(),
                                            replicas,
                                            Sizes.approximate(bytes),
                                            more,
                                            more == 1 ? "node" : "nodes")
                            + "; see 'stowage pool list'");
        }
    }

    private Optional<String> pending(BlockVolume volume) {
        return Optional.of(RebuildProgress.progress(store, volume));
    }

    private static Optional<String> done() {
        return Optional.empty();
    }

    private static Optional<String> placementFailure(BlockVolume volume) {
        return volume.status()
                .condition(BlockVolumeStatus.PLACED)
                .filter(placed -> "False".equals(placed.getStatus()))
                .map(placed -> Objects.requireNonNullElse(placed.getMessage(), "no pool has room"));
    }

    private static ScrubStatus scrubOf(BlockVolume volume) {
        return Objects.requireNonNullElse(volume.status().scrub(), ScrubStatus.NONE);
    }

    private String deletionObstacle(BlockVolume volume) {
        List<Tombstone> left = volume.status().tombstones();
        if (left.isEmpty()) {
            return "the control plane has not answered yet";
        }
        Set<String> poolIds = left.stream().map(Tombstone::poolId).collect(Collectors.toSet());
        return store.pools().list().stream()
                .filter(pool -> poolIds.contains(pool.status().poolId()) && !pool.ready())
                .findFirst()
                .map(pool -> "its space in pool " + pool.name() + " is not freed yet, as that is "
                        + pool.status().phase() + "; " + new PoolAdvice(cluster).toReopen(pool))
                .orElseGet(() -> "its space on "
                        + left.stream().map(Tombstone::node).distinct().sorted().collect(Collectors.joining(", "))
                        + " is being freed");
    }

    private static UserError exists(String name) {
        return new UserError(ErrorKind.CONFLICT, "volume " + name + " already exists; choose another name");
    }

    private static UserError unplaceable(String name, String reason) {
        return new UserError(
                ErrorKind.CONFLICT, "volume " + name + " cannot be placed: " + reason + "; see 'stowage pool list'");
    }

    private static UserError faulted(BlockVolume volume) {
        return new UserError(
                ErrorKind.CONFLICT,
                "volume " + volume.name() + " is Faulted: " + volume.status().message() + "; see 'stowage volume get "
                        + volume.name() + "'");
    }
}
