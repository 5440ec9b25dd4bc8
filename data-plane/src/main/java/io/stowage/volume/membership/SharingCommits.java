package io.stowage.volume.membership;

import io.stowage.block.BlockDevice;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.ScsiReservations;
import io.stowage.protocol.v1.Sharer;
import io.stowage.protocol.v1.VolumeRecord;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** What the target of a shared volume has yet to commit: its sharers' boots, and the reservations. It outlives incarnations. */
public final class SharingCommits {
    /** A node says that it is in this boot, and that the record has the other. */
    private record Boot(String recorded, String present) {}

    private final VolumeView volume;
    private final Runnable scheduleAdvance;
    private final Map<String, Boot> boots = new HashMap<>();
    private final Queue<BlockDevice.Done> saves = new ArrayDeque<>();
    private @Nullable ScsiReservations wanted;
    private boolean closed;

    public SharingCommits(VolumeView volume, Runnable scheduleAdvance) {
        this.volume = volume;
        this.scheduleAdvance = scheduleAdvance;
    }

    public List<Sharer> sharers() {
        return volume.newestRecord().getSharersList();
    }

    public ScsiReservations reservations() {
        return volume.newestRecord().getReservations();
    }

    public void announceBoot(String sharerId, String recordedBootId, String bootId) {
        boots.keySet().retainAll(sharers().stream().map(Sharer::getId).toList());
        boots.put(sharerId, new Boot(recordedBootId, bootId));
        scheduleAdvance.run();
    }

    /** The boot that the node is known to be in. A late announcement of an earlier boot does not count. */
    private Optional<String> bootOf(Sharer sharer) {
        return Optional.ofNullable(boots.get(sharer.getId()))
                .filter(boot ->
                        boot.recorded.equals(sharer.getServedBootId()) || boot.present.equals(sharer.getServedBootId()))
                .map(Boot::present);
    }

    /** The sharers on which a consumer may rely on acknowledged writes. A node that is not heard from may still run. */
    List<Sharer> withRunningConsumers(VolumeRecord record) {
        return record.getSharersList().stream()
                .filter(sharer -> !sharer.getServedBootId().isEmpty() && !sharer.getLostWrites())
                .filter(sharer -> (sharer.getNode().equals(volume.node())
                                ? volume.bootId()
                                : bootOf(sharer).orElse(sharer.getServedBootId()))
                        .equals(sharer.getServedBootId()))
                .toList();
    }

    /** Answers once the record has these reservations, or later ones. */
    public void save(ScsiReservations reservations, BlockDevice.Done done) {
        wanted = reservations;
        saves.add(done);
        scheduleAdvance.run();
        answerSaves();
    }

    /** Call it when the record may have changed. */
    public void answerSaves() {
        while (!saves.isEmpty() && (closed || Objects.equals(reservations(), wanted))) {
            saves.remove().done(closed ? BlockDevice.Outcome.DETACHED : BlockDevice.Outcome.OK);
        }
    }

    public void close() {
        closed = true;
        answerSaves();
    }

    /** Adds to the commit what the record lacks, and says whether there is any. */
    public boolean advance(VolumeRecord record, CommitRequest.Builder commit) {
        for (Sharer sharer : record.getSharersList()) {
            String boot = bootOf(sharer).filter(_ -> !sharer.getFailed()).orElse("");
            if (!boot.isEmpty() && !boot.equals(sharer.getServedBootId())) {
                commit.addSharers(sharer.toBuilder().setServedBootId(boot).setLostWrites(false));
            } else if (!boot.isEmpty() && sharer.getLostWrites()) {
                commit.addSharers(sharer.toBuilder().setFailed(true));
            }
        }
        if (wanted != null && !wanted.equals(record.getReservations())) {
            commit.setReservations(wanted);
        }
        return commit.getSharersCount() > 0 || commit.hasReservations();
    }
}
