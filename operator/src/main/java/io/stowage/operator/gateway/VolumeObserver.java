package io.stowage.operator.gateway;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Presence;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.Sizes;
import io.stowage.crds.SnapshotHold;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.Tombstone;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.wire.ReplicaLabels;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.Rebuild;
import io.stowage.protocol.v1.ReplicaAssignment.Intent;
import io.stowage.protocol.v1.ReplicaReport;
import io.stowage.protocol.v1.ScrubResult;
import io.stowage.protocol.v1.Setback;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.resources.Event;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Brings a volume's status in line with what the agents on this gateway have reported. Pure. */
final class VolumeObserver {
    private final BlockVolume volume;
    private final VolumeRecord record;
    private final Map<String, AgentSession> sessions;
    private final List<Event> events;

    private VolumeObserver(
            BlockVolume volume, VolumeRecord record, Map<String, AgentSession> sessions, List<Event> events) {
        this.volume = volume;
        this.record = record;
        this.sessions = sessions;
        this.events = events;
    }

    /** {@code agentLeft} says whether a node that has no session here is known to have none at any gateway. */
    static BlockVolumeStatus observe(
            BlockVolume volume,
            Map<String, AgentSession> sessions,
            Predicate<String> agentLeft,
            Instant now,
            List<Event> events) {
        BlockVolumeStatus status = volume.status();
        VolumeRecord record = status.record();
        if (record == null) {
            return status;
        }
        VolumeObserver observer = new VolumeObserver(volume, record, sessions, events);
        VolumeRecord checked = observer.haltIfBehind();
        status = status.withRecord(checked)
                .withReplicas(record.members().stream()
                        .map(member ->
                                observer.replica(member, !checked.halted().isEmpty()))
                        .toList())
                .withTombstones(status.tombstones().stream()
                        .filter(tombstone -> !observer.freed(tombstone))
                        .toList());
        status = SnapshotSpaceObserver.observe(status, observer::presentReport)
                .withNfsClientAddresses(observer.nfsClientAddresses());
        Attachment attachment = record.attachment();
        return attachment == null ? status : observer.withTarget(status, attachment, agentLeft, now);
    }

    /** A client whose agent is away keeps its addresses, since its mounts go on. */
    private Map<String, List<String>> nfsClientAddresses() {
        Map<String, List<String>> addresses = new HashMap<>(volume.status().nfsClientAddresses());
        addresses.keySet().retainAll(volume.getSpec().nfsClients());
        for (String node : volume.getSpec().nfsClients()) {
            AgentSession session = sessions.get(node);
            if (session != null && !session.interfaceAddresses().isEmpty()) {
                addresses.put(node, session.interfaceAddresses());
            }
        }
        return addresses;
    }

    private VolumeRecord haltIfBehind() {
        if (!record.halted().isEmpty()) {
            return record;
        }
        for (AgentSession session : sessions.values()) {
            for (AgentSession.ReportedReplica reported : session.reportedReplicas(record.volumeId())) {
                if (reported.present()
                        && ReplicaLabels.aheadOf(reported.report().getLabel(), record)) {
                    return record.withEpoch(record.epoch() + 1)
                            .withHalted("a replica on " + session.node
                                    + " knows a newer record than the control plane, which has gone back in time");
                }
            }
        }
        return record;
    }

    private Optional<AgentSession.ReportedReplica> reported(String node, String replicaId, String poolId) {
        return Optional.ofNullable(sessions.get(node))
                .flatMap(session -> session.reported(record.volumeId(), replicaId, poolId));
    }

    private Optional<ReplicaReport> presentReport(Member member) {
        return reported(member.node(), member.replicaId(), member.poolId())
                .filter(AgentSession.ReportedReplica::present)
                .map(AgentSession.ReportedReplica::report);
    }

    private ReplicaStatus replica(Member member, boolean halted) {
        ReplicaStatus replica = volume.status().replicaOf(member);
        AgentSession.ReportedReplica reported =
                reported(member.node(), member.replicaId(), member.poolId()).orElse(null);
        if (reported == null) {
            return replica;
        }
        if (reported.present()) {
            return replica.withPresence(Presence.PRESENT, reported.report().getMessage())
                    .withGenerationAtLeast(reported.report().getLabel().getGeneration())
                    .withLabel(halted ? ReplicaLabels.encode(reported.report().getLabel()) : null);
        }
        if (replica.presence() == Presence.CREATING && !halted) {
            return replica.withPresence(Presence.CREATING, reported.report().getMessage());
        }
        // An old failure to create the replica does not mean that it is lost: another gateway may have heard of a
        // success since.
        if (reported.asked() == Intent.CREATE || replica.presence() == Presence.LOST) {
            return replica;
        }
        events.add(Event.warning("ReplicaLost", "pool " + replica.pool() + " no longer has its replica"));
        return replica.withPresence(Presence.LOST, "").withLabel(null);
    }

    private boolean freed(Tombstone tombstone) {
        AgentSession session = sessions.get(tombstone.node());
        return session != null
                && session.feed.intent(tombstone.replicaId()) == Intent.DELETE
                && reported(tombstone.node(), tombstone.replicaId(), tombstone.poolId())
                        .filter(reported -> !reported.present())
                        .isPresent();
    }

    private BlockVolumeStatus withTarget(
            BlockVolumeStatus status, Attachment attachment, Predicate<String> agentLeft, Instant now) {
        AgentSession session = sessions.get(attachment.node());
        if (session == null || !session.complete()) {
            if (!agentLeft.test(attachment.node())) {
                return status;
            }
            return withProgress(status, List.of())
                    .withTarget(new TargetStatus(
                                    attachment.id(),
                                    TargetStatus.State.OPENING,
                                    "the agent on " + attachment.node() + " is not connected",
                                    0)
                            .withAddress(
                                    status.target() == null
                                            ? ""
                                            : status.target().address()));
        }
        List<String> features =
                Features.OURS.stream().filter(session.features::contains).toList();
        Optional<String> refusal = session.whyNot(record);
        if (refusal.isPresent()) {
            return withProgress(status, List.of())
                    .withTarget(
                            new TargetStatus(attachment.id(), TargetStatus.State.FAILED, refusal.get(), 0, features));
        }
        TargetReport report = session.target(record.volumeId())
                .filter(target -> target.getAttachmentId().equals(attachment.id()))
                .orElse(null);
        if (report == null) {
            return withProgress(status, List.of()).withTarget(null);
        }
        TargetStatus.State state = switch (report.getState()) {
            case SERVING -> TargetStatus.State.SERVING;
            case FAILED -> TargetStatus.State.FAILED;
            case OPENING, UNRECOGNIZED -> TargetStatus.State.OPENING;
        };
        // A target that is opening without a message will serve in a moment, so that state is not worth a write.
        boolean worthWriting =
                state != TargetStatus.State.OPENING || !report.getMessage().isEmpty();
        return withSetbacks(withProgress(withWentBack(status, report), report.getRebuildsList()), report)
                .withTarget(
                        worthWriting
                                ? new TargetStatus(
                                        attachment.id(),
                                        state,
                                        report.getMessage(),
                                        report.getSizeBytes(),
                                        features,
                                        report.hasReconcilePercent() ? report.getReconcilePercent() : null,
                                        report.hasHold()
                                                ? new SnapshotHold(
                                                        report.getHold().getSnapshotId(),
                                                        report.getHold().getSerial())
                                                : null,
                                        report.hasUnfoldedBytes() ? report.getUnfoldedBytes() : null,
                                        report.getFoldProblem(),
                                        record.sharers().isEmpty() ? "" : session.address,
                                        report.getSharersMap())
                                : null)
                .withScrub(scrub(status.scrub(), report.getScrub(), now));
    }

    /** Records the replicas that went back in time. The event is published even if one has been rebuilt meanwhile. */
    private BlockVolumeStatus withWentBack(BlockVolumeStatus status, TargetReport report) {
        List<ReplicaStatus> replicas = new ArrayList<>();
        for (ReplicaStatus replica : status.replicas()) {
            long reached = report.getWentBackFromOrDefault(replica.id(), 0);
            if (reached > replica.wentBackFrom()) {
                events.add(Event.warning(
                        "ReplicaWentBack",
                        "the replica on " + replica.node() + " went back in time: pool " + replica.pool()
                                + " is an earlier copy of itself"));
            }
            replicas.add(replica.withWentBackFrom(reached));
        }
        return status.withReplicas(replicas);
    }

    private BlockVolumeStatus withProgress(BlockVolumeStatus status, List<Rebuild> rebuilds) {
        Map<String, Integer> percents = new HashMap<>();
        for (Rebuild rebuild : rebuilds) {
            if (record.member(rebuild.getReplicaId())
                    .filter(member -> !member.inSync())
                    .isPresent()) {
                percents.put(rebuild.getReplicaId(), rebuild.getPercent());
            }
        }
        return status.withReplicas(status.replicas().stream()
                .map(replica -> replica.withRebuildPercent(percents.get(replica.id())))
                .toList());
    }

    /**
     * Copies from the report why replicas cannot catch up. Once the planner has cleared a reason, an old report must
     * not bring it back before the replica has had a rebuild slot again.
     */
    private static BlockVolumeStatus withSetbacks(BlockVolumeStatus status, TargetReport report) {
        return status.withReplicas(status.replicas().stream()
                .map(replica -> replica.mayRebuild() || replica.setback() != null
                        ? replica.withSetback(setbackOf(replica, report))
                        : replica)
                .toList());
    }

    private static ReplicaStatus.@Nullable Setback setbackOf(ReplicaStatus replica, TargetReport report) {
        return switch (report.getSetbacksOrDefault(replica.id(), Setback.NONE)) {
            case UNREACHABLE -> ReplicaStatus.Setback.UNREACHABLE;
            case FAILING -> ReplicaStatus.Setback.FAILING;
            case RETRYING -> ReplicaStatus.Setback.RETRYING;
            case NONE, UNRECOGNIZED -> null;
        };
    }

    private @Nullable ScrubStatus scrub(@Nullable ScrubStatus scrub, ScrubResult result, Instant now) {
        if (scrub == null || scrub.running().isEmpty() || !scrub.running().equals(result.getRequest())) {
            return scrub;
        }
        String summary = "checked " + Sizes.approximate(result.getCheckedBytes()) + ": " + result.getRepairedBlocks()
                + " blocks repaired, " + result.getUnrecoverableBlocks() + " without a good copy";
        events.add(new Event(result.getRepairedBlocks() + result.getUnrecoverableBlocks() > 0, "Scrubbed", summary));
        return scrub.finished(
                now.truncatedTo(ChronoUnit.SECONDS).toString(),
                result.getCheckedBytes(),
                result.getRepairedBlocks(),
                result.getUnrecoverableBlocks());
    }
}
