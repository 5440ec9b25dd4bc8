package io.stowage.csi.metadata;

import com.google.common.collect.Lists;
import io.grpc.Context;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.Encryption;
import io.stowage.csi.Calls;
import io.stowage.csi.Refusal;
import io.stowage.csi.v1.BlockMetadata;
import io.stowage.csi.v1.BlockMetadataType;
import io.stowage.csi.v1.GetMetadataAllocatedRequest;
import io.stowage.csi.v1.GetMetadataAllocatedResponse;
import io.stowage.csi.v1.GetMetadataDeltaRequest;
import io.stowage.csi.v1.GetMetadataDeltaResponse;
import io.stowage.csi.v1.SnapshotMetadataGrpc;
import io.stowage.resources.SnapshotRanges;
import io.stowage.resources.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;

/** Streams a snapshot's ranges as its claim's user sees them, so without the header of an encrypted volume. */
public final class SnapshotMetadataService extends SnapshotMetadataGrpc.SnapshotMetadataImplBase {
    private static final int RANGES_PER_MESSAGE_MAX = 4096;
    private static final int STREAMS_MAX = 16;
    private static final Duration READER_PATIENCE = Duration.ofMinutes(5);
    private static final Duration READER_POLL = Duration.ofMillis(10);

    /** As {@link SnapshotRanges#list}. */
    public interface Ranges {
        void list(BlockSnapshot snapshot, String base, long offset, Consumer<List<SnapshotRanges.Range>> parts)
                throws InterruptedException;
    }

    /** {@code base} is empty for the ranges with data. */
    private record Query(BlockSnapshot snapshot, String base, long offset, int maxResults) {
        long headerBytes() {
            return Encryption.headerBytes(snapshot.status().encrypted());
        }

        long capacityBytes() {
            return snapshot.status().sizeBytes() - headerBytes();
        }
    }

    private final Function<String, Optional<BlockSnapshot>> snapshots;
    private final Ranges ranges;
    private final Semaphore streams = new Semaphore(STREAMS_MAX);

    /** {@code snapshots} finds one by its id. */
    public SnapshotMetadataService(Function<String, Optional<BlockSnapshot>> snapshots, Ranges ranges) {
        this.snapshots = snapshots;
        this.ranges = ranges;
    }

    @Override
    public void getMetadataAllocated(
            GetMetadataAllocatedRequest request, StreamObserver<GetMetadataAllocatedResponse> observer) {
        Calls.stream("list the ranges of " + request.getSnapshotId(), observer, () -> {
            Query query = new Query(
                    ready("snapshot_id", request.getSnapshotId()),
                    "",
                    request.getStartingOffset(),
                    request.getMaxResults());
            stream(
                    query,
                    observer,
                    blocks -> GetMetadataAllocatedResponse.newBuilder()
                            .setBlockMetadataType(BlockMetadataType.VARIABLE_LENGTH)
                            .setVolumeCapacityBytes(query.capacityBytes())
                            .addAllBlockMetadata(blocks)
                            .build());
        });
    }

    @Override
    public void getMetadataDelta(GetMetadataDeltaRequest request, StreamObserver<GetMetadataDeltaResponse> observer) {
        Calls.stream("list the changes of " + request.getTargetSnapshotId(), observer, () -> {
            Calls.required("base_snapshot_id", request.getBaseSnapshotId());
            BlockSnapshot target = ready("target_snapshot_id", request.getTargetSnapshotId());
            BlockSnapshot base = ready("base_snapshot_id", request.getBaseSnapshotId());
            if (!base.status().volumeId().equals(target.status().volumeId())) {
                throw Refusal.invalid(
                        "snapshots " + base.name() + " and " + target.name() + " are of different volumes");
            }
            Query query = new Query(target, base.name(), request.getStartingOffset(), request.getMaxResults());
            stream(
                    query,
                    observer,
                    blocks -> GetMetadataDeltaResponse.newBuilder()
                            .setBlockMetadataType(BlockMetadataType.VARIABLE_LENGTH)
                            .setVolumeCapacityBytes(query.capacityBytes())
                            .addAllBlockMetadata(blocks)
                            .build());
        });
    }

    private BlockSnapshot ready(String field, String id) {
        BlockSnapshot snapshot = snapshots
                .apply(Calls.required(field, id))
                .filter(found -> !found.isMarkedForDeletion())
                .orElseThrow(() -> Refusal.notFound("there is no BlockSnapshot named '" + id + "'"));
        if (!snapshot.ready()) {
            throw new Refusal(
                    snapshot.failed() ? Status.Code.NOT_FOUND : Status.Code.UNAVAILABLE,
                    "snapshot " + id + " is " + snapshot.status().phase() + ": "
                            + snapshot.status().message());
        }
        return snapshot;
    }

    /** Sends at least one message, since only a message tells the capacity. */
    private <T> void stream(Query query, StreamObserver<T> observer, Function<List<BlockMetadata>, T> message) {
        if (query.maxResults() < 0) {
            throw Refusal.invalid("max_results cannot be negative");
        }
        if (query.offset() < 0 || query.offset() > query.capacityBytes()) {
            throw new Refusal(
                    Status.Code.OUT_OF_RANGE,
                    "starting_offset must be from 0 to " + query.capacityBytes() + ", the snapshot's size");
        }
        ServerCallStreamObserver<T> reader = (ServerCallStreamObserver<T>) observer;
        // Without a handler, a message that crosses the cancellation would throw.
        reader.setOnCancelHandler(() -> {});
        int perMessage =
                query.maxResults() == 0 ? RANGES_PER_MESSAGE_MAX : Math.min(query.maxResults(), RANGES_PER_MESSAGE_MAX);
        AtomicBoolean sent = new AtomicBoolean();
        if (query.offset() < query.capacityBytes()) {
            list(query, blocks -> {
                awaitRoom(reader);
                for (List<BlockMetadata> some : Lists.partition(blocks, perMessage)) {
                    awaitRoom(reader);
                    reader.onNext(message.apply(some));
                    sent.set(true);
                }
            });
        }
        if (!sent.get()) {
            reader.onNext(message.apply(List.of()));
        }
    }

    private void list(Query query, Consumer<List<BlockMetadata>> parts) {
        if (!streams.tryAcquire()) {
            throw Refusal.unavailable("the ranges of " + STREAMS_MAX + " snapshots are being listed already");
        }
        try {
            long header = query.headerBytes();
            ranges.list(
                    query.snapshot(),
                    query.base(),
                    header + query.offset(),
                    part -> parts.accept(part.stream()
                            .map(range -> BlockMetadata.newBuilder()
                                    .setByteOffset(range.offset() - header)
                                    .setSizeBytes(range.length())
                                    .build())
                            .toList()));
        } catch (SnapshotRanges.UnavailableException | StoreException e) {
            throw Refusal.unavailable(
                    "cannot list the ranges of " + query.snapshot().name() + ": " + e.getMessage());
        } catch (InterruptedException _) {
            throw Refusal.interrupted();
        } finally {
            streams.release();
        }
    }

    /** It polls, since gRPC runs none of a call's handlers while this one runs. */
    private static void awaitRoom(ServerCallStreamObserver<?> reader) {
        long startNanos = System.nanoTime();
        while (!Context.current().isCancelled()) {
            if (reader.isReady()) {
                return;
            }
            if (System.nanoTime() - startNanos > READER_PATIENCE.toNanos()) {
                throw new Refusal(
                        Status.Code.DEADLINE_EXCEEDED,
                        "the caller has read nothing for " + READER_PATIENCE.toMinutes() + " minutes");
            }
            try {
                Thread.sleep(READER_POLL);
            } catch (InterruptedException _) {
                throw Refusal.interrupted();
            }
        }
        throw new Refusal(Status.Code.CANCELLED, "the caller has gone");
    }
}
