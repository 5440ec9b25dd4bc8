package io.stowage.csi.metadata;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.OUT_OF_RANGE;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockSnapshotStatus.Phase;
import io.stowage.crds.Encryption;
import io.stowage.csi.Endpoints;
import io.stowage.csi.v1.BlockMetadataType;
import io.stowage.csi.v1.GetMetadataAllocatedRequest;
import io.stowage.csi.v1.GetMetadataAllocatedResponse;
import io.stowage.csi.v1.GetMetadataDeltaRequest;
import io.stowage.csi.v1.GetMetadataDeltaResponse;
import io.stowage.csi.v1.SnapshotMetadataGrpc;
import io.stowage.protocol.UnixSockets;
import io.stowage.resources.SnapshotRanges.Range;
import io.stowage.resources.StoreException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotMetadataServiceTest {
    private static final long SIZE_BYTES = 1L << 30;

    private final Map<String, BlockSnapshot> snapshots = new HashMap<>();
    private final List<String> queries = new CopyOnWriteArrayList<>();
    private final Endpoints endpoints = new Endpoints();
    private volatile Consumer<Consumer<List<Range>>> target = _ -> {};
    private ManagedChannel channel;
    private SnapshotMetadataGrpc.SnapshotMetadataBlockingStub service;

    @BeforeEach
    void serve(@TempDir Path dir) throws IOException {
        add("old", "v", Phase.READY, false);
        add("new", "v", Phase.READY, false);
        add("away", "v", Phase.UNAVAILABLE, false);
        add("secret", "w", Phase.READY, true);
        endpoints.serve(
                dir.resolve("csi.sock"),
                new SnapshotMetadataService(
                        id -> Optional.ofNullable(snapshots.get(id)), (snapshot, base, offset, parts) -> {
                            queries.add(base + ".." + snapshot.name() + " from " + offset);
                            target.accept(parts);
                        }));
        channel = UnixSockets.connect(dir.resolve("csi.sock"));
        service = SnapshotMetadataGrpc.newBlockingStub(channel);
    }

    @AfterEach
    void stop() {
        channel.shutdownNow();
        endpoints.close();
    }

    private void add(String name, String volume, Phase phase, boolean encrypted) {
        snapshots.put(
                name,
                BlockSnapshot.of(name, volume)
                        .withStatus(new BlockSnapshotStatus(
                                phase, "", name, volume, SIZE_BYTES, "", false, 1, List.of(), null, encrypted)));
    }

    private List<GetMetadataAllocatedResponse> allocated(String id, long offset, int maxResults) {
        List<GetMetadataAllocatedResponse> messages = new ArrayList<>();
        service.getMetadataAllocated(GetMetadataAllocatedRequest.newBuilder()
                        .setSnapshotId(id)
                        .setStartingOffset(offset)
                        .setMaxResults(maxResults)
                        .build())
                .forEachRemaining(messages::add);
        return messages;
    }

    private GetMetadataDeltaResponse delta(String base, String id) {
        return service.getMetadataDelta(GetMetadataDeltaRequest.newBuilder()
                        .setBaseSnapshotId(base)
                        .setTargetSnapshotId(id)
                        .build())
                .next();
    }

    private static List<Range> blocks(int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> new Range(i * 8192L, 4096))
                .toList();
    }

    @Test
    void rangesComeInMessagesOfTheSizeAskedFor() {
        target = parts -> List.of(blocks(0), blocks(5)).forEach(parts);

        assertThat(allocated("new", 100, 2))
                .allMatch(message -> message.getBlockMetadataType() == BlockMetadataType.VARIABLE_LENGTH
                        && message.getVolumeCapacityBytes() == SIZE_BYTES)
                .map(GetMetadataAllocatedResponse::getBlockMetadataCount)
                .containsExactly(2, 2, 1);
        assertThat(delta("old", "new").getBlockMetadataList())
                .map(block -> new Range(block.getByteOffset(), block.getSizeBytes()))
                .isEqualTo(blocks(5));
        assertThat(queries).containsExactly("..new from 100", "old..new from 0");
    }

    @Test
    void anEmptyListStillTellsTheCapacity() {
        for (long offset : new long[] {0, SIZE_BYTES}) {
            assertThat(allocated("new", offset, 0))
                    .map(GetMetadataAllocatedResponse::getVolumeCapacityBytes)
                    .containsExactly(SIZE_BYTES);
        }
    }

    @Test
    void theHeaderOfAnEncryptedVolumeIsLeftOut() {
        target = parts -> parts.accept(List.of(new Range(Encryption.HEADER_BYTES + 4096, 8192)));

        GetMetadataAllocatedResponse message = allocated("secret", 4096, 0).getFirst();

        assertThat(queries).containsExactly("..secret from " + (Encryption.HEADER_BYTES + 4096));
        assertThat(message.getVolumeCapacityBytes()).isEqualTo(SIZE_BYTES - Encryption.HEADER_BYTES);
        assertThat(message.getBlockMetadata(0).getByteOffset()).isEqualTo(4096);
        assertRefused(OUT_OF_RANGE, () -> allocated("secret", SIZE_BYTES, 0));
    }

    @Test
    void badRequestsGetTheCodesOfTheSpecification() {
        assertRefused(INVALID_ARGUMENT, () -> allocated("", 0, 0)).contains("snapshot_id");
        assertRefused(INVALID_ARGUMENT, () -> allocated("new", 0, -1)).contains("max_results");
        assertRefused(INVALID_ARGUMENT, () -> delta("", "new")).contains("base_snapshot_id");
        assertRefused(INVALID_ARGUMENT, () -> delta("secret", "new")).contains("different volumes");
        assertRefused(NOT_FOUND, () -> delta("gone", "new"));
        assertRefused(UNAVAILABLE, () -> allocated("away", 0, 0));
        assertRefused(OUT_OF_RANGE, () -> allocated("new", -1, 0));
        assertRefused(OUT_OF_RANGE, () -> allocated("new", SIZE_BYTES + 1, 0));
        assertThat(queries).isEmpty();
    }

    @Test
    void aListThatBreaksOffEndsInAnError() {
        target = parts -> {
            parts.accept(blocks(1));
            throw new StoreException(StoreException.Reason.UNAVAILABLE, "the API server is down");
        };

        assertRefused(UNAVAILABLE, () -> allocated("new", 0, 0)).contains("the API server is down");
    }

    @Test
    void aCallerThatStopsReadingHoldsTheListUpUntilItCancels() throws InterruptedException {
        CountDownLatch ended = new CountDownLatch(1);
        AtomicInteger listed = new AtomicInteger();
        target = parts -> {
            try {
                while (listed.incrementAndGet() < 1000) {
                    parts.accept(blocks(32_768));
                }
            } finally {
                ended.countDown();
            }
        };

        try (Context.CancellableContext call = Context.current().withCancellation()) {
            call.run(() -> service.getMetadataAllocated(GetMetadataAllocatedRequest.newBuilder()
                            .setSnapshotId("new")
                            .build())
                    .next());
            assertThat(ended.await(500, TimeUnit.MILLISECONDS)).isFalse();
        }

        assertThat(ended.await(30, TimeUnit.SECONDS)).isTrue();
        assertThat(listed).hasValueLessThan(100);
    }
}
