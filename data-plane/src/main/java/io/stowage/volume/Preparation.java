package io.stowage.volume;

import io.stowage.loop.Countdown;
import io.stowage.replica.Op;
import io.stowage.volume.io.VolumeLayout;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.MemberSets;
import io.stowage.volume.link.ReplicaGranules;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.Membership;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.repair.Repairs;
import io.stowage.volume.repair.SetRepairs;
import io.stowage.volume.snapshot.RevertScheduler;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An incarnation's steps between fencing and serving: deal with power cuts, then revert or start the sweep. */
final class Preparation {
    private static final Logger LOG = LoggerFactory.getLogger(Preparation.class);

    private final VolumeView volume;
    private final ReplicaSet replicas;
    private final Membership membership;
    private final MemberSets members;
    private final VolumeLayout layout;
    private final Repairs repairs;
    private final RevertScheduler reverts;
    private final Runnable prepared;

    /** The continuation never runs if the volume must halt, or the attachment must fail. */
    Preparation(
            IncarnationContext context,
            VolumeLayout layout,
            Repairs repairs,
            RevertScheduler reverts,
            Runnable prepared) {
        this.volume = context.volume();
        this.replicas = context.replicas();
        this.membership = context.membership();
        this.members = context.members();
        this.layout = layout;
        this.repairs = repairs;
        this.reverts = reverts;
        this.prepared = prepared;
    }

    void start() {
        // A replica knows a newer record. Membership will halt the volume, or find that another target has it.
        if (members.inSync().stream().anyMatch(link -> link.fault() == Link.Fault.STALE)) {
            return;
        }
        List<Link> answered = replicas.inSyncAndUp();
        if (membership.consumerWentBack()) {
            membership.failAttachment();
        } else if (!answered.stream().allMatch(Link::lostCache)) {
            // Some replica has kept its cache, and so every acknowledged write. Those that lost theirs are dropped.
            answered.stream().filter(Link::lostCache).forEach(link -> link.fail("a power cut took its cache"));
            prepareLayout();
        } else if (membership.consumerIsRunning()) {
            // Unflushed writes may be gone, and the consumer has not rebooted, so it still relies on them.
            membership.failAttachment();
        } else {
            LOG.warn("{}: a power cut hit every replica; writes that were not flushed may be lost", volume.name());
            replicas.whenSettled(() -> replicas.sendToAll(Op.CLEAR_LOST_CACHE, this::prepareLayout));
        }
    }

    private void prepareLayout() {
        members.whenSettled(() -> layout.prepare(() -> members.whenSettled(this::makeEqual)));
    }

    /**
     * An instant revert leaves the replicas equal, so it takes the sweep's place. A sweep would copy the data of a
     * revert that only some had done, and that needs room. The revert's own marks are cleared at once, since the next
     * target would have to compare all that they cover.
     */
    private void makeEqual() {
        if (!reverts.tryInstantRevert(() -> repairs.forAllSets(Preparation::skipSweep, prepared))) {
            repairs.forAllSets(this::loadMarks, prepared);
        }
    }

    private static void skipSweep(SetRepairs set, Runnable next) {
        set.sweep().begin(Map.of(), () -> set.cleaner().clearBeforeServing(next));
    }

    private void loadMarks(SetRepairs set, Runnable next) {
        Map<Link, RoaringBitmap> marks = new LinkedHashMap<>();
        Countdown answers =
                new Countdown(() -> set.members().whenSettled(() -> set.sweep().begin(marks, next)));
        for (Link link : set.members().inSyncAndUp()) {
            new ReplicaGranules(link, volume.sizeBytes())
                    .marks(marks.computeIfAbsent(link, _ -> new RoaringBitmap()), answers.step());
        }
        // From now on, any copy of a replica from before this opening is known as an earlier one. After a salvage, the
        // new generation is also above those of the replicas that were given up.
        membership.raiseGeneration(set.members().inSyncAndUp(), answers.step());
        answers.start();
    }
}
