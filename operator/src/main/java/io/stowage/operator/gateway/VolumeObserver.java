package io.stowage.operator.gateway;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Presence;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.Sizes;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.Tombstone;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.wire.Labels;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.Rebuild;
import io.stowage.protocol.v1.ReplicaAssignment.Intent;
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
    private final Map<String, Session> sessions;
    private final List<Event> events;

    private VolumeObserver(BlockVolume volume, VolumeRecord record, Map<String, Session> sessions, List<Event> events) {
        this.volume = volume;
        this.record = record;
        this.sessions = sessions;
        this.events = events;
    }

    /** {@code agentLeft} tells of a node without a session here whether it is known to have none anywhere. */
    static BlockVolumeStatus observe(
            BlockVolume volume,
            Map<String, Session> sessions,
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
        Attachment attachment = record.attachment();
        return attachment == null ? status : observer.withTarget(status, attachment, agentLeft, now);
    }

    private VolumeRecord haltIfBehind() {
        if (!record.halted().isEmpty()) {
            return record;
        }
        for (Session session : sessions.values()) {
            for (Session.Sighting sighting : session.sightings(record.volumeId())) {
                if (sighting.present() && Labels.aheadOf(sighting.report().getLabel(), record)) {
                    return record.withEpoch(record.epoch() + 1)
                            .withHalted("a replica on " + session.node
                                    + " knows a newer record than the control plane, which has gone back in time");
                }
            }
        }
        return record;
    }

    private Optional<Session.Sighting> sighting(String node, String replicaId, String poolId) {
        return Optional.ofNullable(sessions.get(node))
                .flatMap(session -> session.sighting(record.volumeId(), replicaId, poolId));
    }

    private ReplicaStatus replica(Member member, boolean halted) {
        ReplicaStatus replica = volume.status().replicaOf(member);
        Session.Sighting sighting =
                sighting(member.node(), member.replicaId(), member.poolId()).orElse(null);
        if (sighting == null) {
            return replica;
        }
        if (sighting.present()) {
            return replica.withPresence(Presence.PRESENT, sighting.report().getMessage())
                    .withGenerationAtLeast(sighting.report().getLabel().getGeneration())
                    .withLabel(halted ? Labels.encode(sighting.report().getLabel()) : null);
        }
        if (replica.presence() == Presence.CREATING && !halted) {
            return replica.withPresence(Presence.CREATING, sighting.report().getMessage());
        }
        // A failure to create it, heard here, says nothing once another gateway has heard of a success.
        if (sighting.asked() == Intent.CREATE || replica.presence() == Presence.LOST) {
            return replica;
        }
        events.add(Event.warning("ReplicaLost", "pool " + replica.pool() + " no longer has its replica"));
        return replica.withPresence(Presence.LOST, "").withLabel(null);
    }

    private boolean freed(Tombstone tombstone) {
        Session session = sessions.get(tombstone.node());
        return session != null
                && session.feed.intent(tombstone.replicaId()) == Intent.DELETE
                && sighting(tombstone.node(), tombstone.replicaId(), tombstone.poolId())
                        .filter(sighting -> !sighting.present())
                        .isPresent();
    }

    private BlockVolumeStatus withTarget(
            BlockVolumeStatus status, Attachment attachment, Predicate<String> agentLeft, Instant now) {
        Session session = sessions.get(attachment.node());
        if (session == null || !session.complete) {
            if (!agentLeft.test(attachment.node())) {
                return status;
            }
            return withProgress(status, List.of())
                    .withTarget(new TargetStatus(
                            attachment.id(),
                            TargetStatus.State.OPENING,
                            "the agent on " + attachment.node() + " is not connected",
                            0));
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
        // An opening that waits for nothing is over in a moment, and not worth a write.
        boolean news =
                state != TargetStatus.State.OPENING || !report.getMessage().isEmpty();
        return withSetbacks(withProgress(withWentBack(status, report), report.getRebuildsList()), report)
                .withTarget(
                        news
                                ? new TargetStatus(
                                        attachment.id(), state, report.getMessage(), report.getSizeBytes(), features)
                                : null)
                .withScrub(scrub(status.scrub(), report.getScrub(), now));
    }

    /** The event comes even if the replica has been rebuilt meanwhile. */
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

    /** A setback that the planner has cleared stays so, until the replica has had a slot again. */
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
