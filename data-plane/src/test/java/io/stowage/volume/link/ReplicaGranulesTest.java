package io.stowage.volume.link;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;
import static io.stowage.store.StoredReplica.SIZE_BYTES_MAX;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.stowage.loop.Scope;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeQuery;
import io.stowage.replica.Op;
import io.stowage.replica.Port;
import io.stowage.replica.ReplicaConnector;
import io.stowage.replica.ReplicaHost;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.store.PoolSettings;
import io.stowage.store.SimPool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

/** Asks a thin replica of 64 TiB in a real store, with the present request and with those of version 0.1.0. */
class ReplicaGranulesTest {
    private static final long SNAPSHOT = 1;
    private static final int LAST = (int) (SIZE_BYTES_MAX / GRANULE_BYTES) - 1;

    private final SimPool sim = new SimPool(256 << 20, PoolSettings.PRODUCTION).open();
    private final List<Op> sent = new ArrayList<>();
    private Link link;

    ReplicaGranulesTest() {
        sim.create(1, SIZE_BYTES_MAX);
        connect(true);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theSetsAreExactWhenNothingIsCached(boolean listsChanges) {
        List.of(0, 5, 1 << 22, LAST).forEach(granule -> await(done -> write(granule, 0, done)));
        await(done -> link.require(Op.TAKE_SNAPSHOT, SNAPSHOT, 0, 0, Unpooled.EMPTY_BUFFER, done));
        List.of(6, LAST).forEach(granule -> await(done -> write(granule, 15, done)));
        await(done -> link.require(Op.UNMAP, Request.HEAD, 0, GRANULE_BYTES, Unpooled.EMPTY_BUFFER, done));
        link.fail("the pool closes");
        sim.close();
        sim.open();
        connect(listsChanges);

        assertThat(fetch((into, next) -> granules().changed(Request.HEAD, SNAPSHOT, into, next)))
                .containsExactly(0, 6, LAST);
        assertThat(fetch((into, next) -> granules().allocated(Request.HEAD, into, next)))
                .containsExactly(5, 6, 1 << 22, LAST);
        assertThat(fetch((into, next) -> granules().allocated(SNAPSHOT, into, next)))
                .containsExactly(0, 5, 1 << 22, LAST);
        assertThat(sent.contains(Op.LIST_CHANGES)).isEqualTo(listsChanges);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWriteInFlightCounts(boolean listsChanges) {
        await(done -> link.require(Op.TAKE_SNAPSHOT, SNAPSHOT, 0, 0, Unpooled.EMPTY_BUFFER, done));
        connect(listsChanges);
        ReplicaGranules first = new ReplicaGranules(link, 1 << 20);

        write(3, 0, () -> {});
        assertThat(fetch((into, next) -> first.allocated(Request.HEAD, into, next)))
                .containsExactly(3);
        write(9, 0, () -> {});
        assertThat(fetch((into, next) -> first.changed(SNAPSHOT, Request.HEAD, into, next)))
                .containsExactly(3, 9);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyTheAskedGranulesAreListed(boolean listsChanges) {
        List.of(0, 1, 5998, 65_535, 65_536, 200_000, LAST).forEach(granule -> await(done -> write(granule, 0, done)));
        connect(listsChanges);
        RoaringBitmap among = RoaringBitmap.bitmapOfRange(60_000, 200_000);
        among.add(LAST);
        for (int granule = 0; granule < 6000; granule += 2) {
            among.add(granule);
        }

        assertThat(fetch((into, next) -> granules().allocatedAmong(Request.HEAD, among, into, next)))
                .containsExactly(0, 5998, 65_535, 65_536, LAST);
        assertThat(sent).hasSize(listsChanges ? 3 : 2);
    }

    @Test
    void blocksAreListedOneByOne() {
        List.of(1, 2, 4).forEach(block -> await(done -> write(0, block, done)));
        List<ByteRange> runs = new ArrayList<>();

        await(done -> new ChangeLists(link, Request.HEAD, ChangeQuery.NO_BASE).blocks(0, 1 << 20, runs, done));

        assertThat(runs)
                .containsExactly(
                        new ByteRange(BLOCK_BYTES, 3 * BLOCK_BYTES), new ByteRange(4 * BLOCK_BYTES, 5 * BLOCK_BYTES));
    }

    @Test
    void aLayerThatIsDeletedUnderAScanEndsOnlyTheStream() {
        await(done -> link.require(Op.TAKE_SNAPSHOT, SNAPSHOT, 0, 0, Unpooled.EMPTY_BUFFER, done));

        await(done -> {
            granules().allocated(SNAPSHOT, new RoaringBitmap(), done);
            link.deleteSnapshot(SNAPSHOT, () -> {});
        });

        assertThat(link.down()).isTrue();
        connect(true);
        assertThat(link.snapshotSerials()).isEmpty();
    }

    private ReplicaGranules granules() {
        return new ReplicaGranules(link, SIZE_BYTES_MAX);
    }

    private void write(int granule, int block, Runnable done) {
        byte[] data = new byte[BLOCK_BYTES];
        Arrays.fill(data, (byte) 1);
        long offset = (long) granule * GRANULE_BYTES + (long) block * BLOCK_BYTES;
        link.require(Op.WRITE, Request.HEAD, offset, BLOCK_BYTES, Unpooled.wrappedBuffer(data), done);
    }

    private int[] fetch(BiConsumer<RoaringBitmap, Runnable> request) {
        RoaringBitmap granules = new RoaringBitmap();
        await(done -> request.accept(granules, done));
        assertThat(link.up()).as(link.reason()).isTrue();
        return granules.toArray();
    }

    private void await(Consumer<Runnable> call) {
        boolean[] done = {false};
        call.accept(() -> done[0] = true);
        sim.loop.runUntil(() -> done[0]);
    }

    private void connect(boolean listsChanges) {
        ReplicaHost host = new ReplicaHost(sim.loop, _ -> {});
        host.offerAll(sim.pool);
        Member member =
                Member.newBuilder().setReplicaId(SimPool.id(1).toString()).build();
        ReplicaConnector connector = (_, _, target) -> new Stream(host, target, listsChanges);
        link = new Link(new Scope(sim.loop), member, connector, "", new Link.Observer() {
            @Override
            public void changed(Link changed) {}

            @Override
            public void requestSent() {}
        });
        ReplicaLabel.Builder label = ReplicaLabel.newBuilder();
        label.getVolumeBuilder().setSizeBytes(SIZE_BYTES_MAX);
        label.getRecordBuilder().setVolumeId(SimPool.id(1).toString());
        link.fence(label.build());
        sim.loop.runUntil(link::up);
        sent.clear();
    }

    /** Notes the requests. An empty answer to the opening announces no feature. */
    private final class Stream implements Port<Request> {
        private final Port<Request> session;

        Stream(ReplicaHost host, Port<Reply> target, boolean announces) {
            session = host.accept(new Port<>() {
                @Override
                public void send(Reply reply) {
                    if (!announces && !link.up()) {
                        reply.payload().clear();
                    }
                    target.send(reply);
                }

                @Override
                public void end(String reason) {
                    target.end(reason);
                }
            });
        }

        @Override
        public void send(Request request) {
            sent.add(request.op());
            session.send(request);
        }

        @Override
        public void end(String reason) {
            session.end(reason);
        }
    }
}
