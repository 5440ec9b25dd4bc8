package io.stowage.backup.jobs;

import io.stowage.backup.SnapshotContent;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import io.stowage.volume.snapshot.SnapshotSource;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A snapshot, read through its volume's target. */
public record TargetSnapshot(LoopCalls calls, SnapshotSource source, String snapshotId) implements SnapshotContent {
    @Override
    public byte[] read(List<ByteRange> ranges) throws IOException {
        byte[] content = LoopCalls.bufferFor(ranges);
        calls.awaitAll(
                ranges,
                (range, position, answer) ->
                        source.read(snapshotId, range.start(), (int) range.length(), (outcome, data) -> {
                            if (data != null) {
                                LoopCalls.copy(data, content, position);
                                answer.complete(true);
                            } else if (outcome == SnapshotSource.Outcome.UNREADABLE) {
                                answer.completeExceptionally(
                                        new IOException("no replica has a good copy of the snapshot's " + range.length()
                                                + " bytes at " + range.start()));
                            } else {
                                answer.completeExceptionally(
                                        outcome == SnapshotSource.Outcome.DETACHED ? LoopCalls.detached() : gone());
                            }
                        }));
        return content;
    }

    @Override
    public Optional<ChangeList> changes(@Nullable String baseId, ByteRange within) throws IOException {
        return calls.await(answer -> source.changes(snapshotId, baseId, within, (outcome, changes) -> {
            if (changes != null || (outcome == SnapshotSource.Outcome.NO_SNAPSHOT && baseId != null)) {
                answer.complete(Optional.ofNullable(changes));
            } else {
                answer.completeExceptionally(
                        outcome == SnapshotSource.Outcome.NO_SNAPSHOT ? gone() : LoopCalls.detached());
            }
        }));
    }

    static IOException gone() {
        return new IOException("the target does not have the snapshot");
    }
}
