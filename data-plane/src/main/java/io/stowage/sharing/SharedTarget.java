package io.stowage.sharing;

import static java.util.Objects.requireNonNull;

import io.stowage.block.BlockDevice;
import io.stowage.loop.Loop;
import io.stowage.protocol.LunIdentity;
import io.stowage.protocol.v1.JoinRequest;
import io.stowage.protocol.v1.ScsiReservations;
import io.stowage.protocol.v1.Sharer;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.scsi.LogicalUnit;
import io.stowage.scsi.ReservationStore;
import io.stowage.volume.Target;
import io.stowage.volume.membership.SharingCommits;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lets the sharers of the record use a target, each through one stream, and nobody else. */
public final class SharedTarget {
    private static final Logger LOG = LoggerFactory.getLogger(SharedTarget.class);

    private final Loop loop;
    private final Target target;
    private final SharingCommits commits;
    private final BlockDevice device;
    private final UUID volumeId;
    private final Runnable reportChanged;
    private final Lease lease;

    /** Both by the sharer's id. */
    private final Map<String, SharerStream> streams = new LinkedHashMap<>();

    private final Map<String, SharerSessions> sessions = new LinkedHashMap<>();

    /** Made when the target first serves, since only its opening commit shows the last target's reservations. */
    private @Nullable LogicalUnit unit;

    private List<Sharer> followed = List.of();
    private boolean followScheduled;
    private boolean closed;

    /** @param device the target's, behind any limits */
    public SharedTarget(Loop loop, Target target, UUID volumeId, BlockDevice device, Runnable reportChanged) {
        this.loop = loop;
        this.target = target;
        this.commits = target.sharing();
        this.volumeId = volumeId;
        this.device = device;
        this.reportChanged = reportChanged;
        lease = new Lease(loop, target::confirm);
    }

    /** Serves the stream that began with this join. Null if it is not for this target, or not from one of its sharers. */
    public @Nullable Port<Request> accept(JoinRequest join, int joinId, Port<Reply> replies) {
        if (closed
                || target.failed()
                || !join.getTargetAttachmentId().equals(target.attachmentId())
                || sharerOf(join).isEmpty()) {
            return null;
        }
        SharerStream stream = new SharerStream(loop, lease, device, join, joinId, replies, this::ended);
        SharerStream earlier = streams.put(join.getSharerId(), stream);
        if (earlier != null) {
            earlier.close("the node has a newer stream");
        }
        // This node may have been resumed from a snapshot of its memory. That breaks all streams, and leaves the lease.
        lease.revoke();
        commits.announceBoot(join.getSharerId(), join.getRecordedBootId(), join.getBootId());
        scheduleFollow();
        return stream;
    }

    private Optional<Sharer> sharerOf(JoinRequest join) {
        return commits.sharers().stream()
                .filter(sharer -> sharer.getId().equals(join.getSharerId())
                        && sharer.getNode().equals(join.getNode()))
                .findFirst();
    }

    private void ended(SharerStream stream) {
        streams.remove(stream.join.getSharerId(), stream);
        scheduleFollow();
    }

    /** The target's state or its record may have changed. */
    public void scheduleFollow() {
        if (!followScheduled) {
            followScheduled = true;
            loop.execute(this::follow);
        }
    }

    private void follow() {
        followScheduled = false;
        if (closed) {
            return;
        }
        if (target.failed()) {
            close();
            reportChanged.run();
            return;
        }
        commits.answerSaves();
        if (unit == null && target.hasServed()) {
            unit = new LogicalUnit(
                    LunIdentity.targetIqn(target.assignment().getVolume().getName()), volumeId, device, new Store());
        }
        followed = commits.sharers();
        List.copyOf(streams.values()).forEach(this::follow);
        for (String id : List.copyOf(sessions.keySet())) {
            if (followed.stream().noneMatch(sharer -> sharer.getId().equals(id) && !sharer.getFailed())) {
                requireNonNull(sessions.remove(id)).logOutAll();
            }
        }
        if (unit != null) {
            unit.releaseAbandoned(node -> followed.stream()
                    .filter(sharer -> sharer.getNode().equals(node))
                    .allMatch(sharer -> sharer.getFailed() || sessions.containsKey(sharer.getId())));
        }
        reportChanged.run();
    }

    private void follow(SharerStream stream) {
        Sharer sharer = sharerOf(stream.join).orElse(null);
        LogicalUnit served = unit;
        if (sharer == null) {
            stream.close("the volume was detached from the node");
        } else if (sharer.getFailed()) {
            stream.refuse(Forwarder.LOST_WRITES);
        } else if (sharer.getServedBootId().equals(stream.join.getBootId())) {
            if (!stream.joined() && served != null && !sharer.getLostWrites()) {
                LOG.info("{}: serving {}", target.assignment().getVolume().getName(), sharer.getNode());
                stream.admit(sessions.computeIfAbsent(sharer.getId(), _ -> new SharerSessions(served, sharer)));
            }
            stream.announceGrowth();
        } else if (!sharer.getServedBootId().equals(stream.join.getRecordedBootId())) {
            stream.close("the record has another boot of the node");
        }
    }

    /** Adds the sharers as they were last followed, so that one which is left out has no command running. */
    public void report(TargetReport.Builder report) {
        for (Sharer sharer : followed) {
            SharerStream stream = streams.get(sharer.getId());
            report.putSharers(sharer.getId(), stream != null && stream.joined());
        }
    }

    /** Call it when the target has closed, so that what the target could still finish has been answered. */
    public void close() {
        closed = true;
        List.copyOf(streams.values()).forEach(stream -> stream.close("the target has ended"));
        lease.close();
        commits.close();
    }

    private final class Store implements ReservationStore {
        @Override
        public ScsiReservations load() {
            return commits.reservations();
        }

        @Override
        public void save(ScsiReservations reservations, BlockDevice.Done done) {
            commits.save(reservations, done);
        }
    }
}
