package io.stowage.bench.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.admin.Progress;
import io.stowage.bench.BlobShape;
import io.stowage.bench.initiator.Initiator;
import io.stowage.bench.initiator.LunUrl;
import io.stowage.block.BlockDevice;
import io.stowage.iscsi.IscsiServer;
import io.stowage.loop.NettyLoop;
import io.stowage.memory.AgentMemory;
import io.stowage.scsi.Exports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Against our own target, over a device in memory that notes what reaches it. */
class BlobLoadTest {
    private static final BlobShape THREE_OF_FIVE_PIECES = new BlobShape(3, 5_000_000);

    private final NettyLoop loop = new NettyLoop(Throwable::printStackTrace);

    @SuppressWarnings("JdkObsolete") // Two threads use it.
    private final StringBuffer events = new StringBuffer();

    private volatile long lostOffset = -1;
    private IscsiServer server;
    private Initiator initiator;

    @BeforeEach
    void connect() throws Exception {
        server = IscsiServer.start(
                loop,
                List.of(loop),
                new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0),
                AgentMemory.of(AgentMemory.DEFAULT_BYTES).commands());
        var export = new Exports.Export("blobs", UUID.randomUUID(), "me", "a-secret-for-a-test", new NotingDevice());
        loop.eventLoop()
                .submit(() -> {
                    server.exports(0).add(export);
                    server.route("blobs", 0);
                })
                .sync();
        String url = "iscsi://me%a-secret-for-a-test@127.0.0.1:"
                + server.address().getPort() + "/iqn.2026-12.io.stowage:blobs/0";
        initiator = Initiator.connect(LunUrl.parse(url, Map.of()), Duration.ofMinutes(2));
    }

    @AfterEach
    void close() {
        initiator.close();
        server.close();
        loop.close();
    }

    @Test
    void flushesEachBlobAfterItsLastAnswerAndBeforeTheNextBlob() throws Exception {
        BlobLoad load = load();

        assertThat(load.write()).isPositive();
        assertThat(events.toString()).matches("([wW]{9}WfF){3}");

        events.setLength(0);
        assertThat(load.readBack()).isPositive();
        assertThat(events.toString()).isEqualTo("r".repeat(15));
    }

    @Test
    void noticesALostWriteOverAnEarlierPass() throws Exception {
        load().write();
        lostOffset = 7L * THREE_OF_FIVE_PIECES.pieceBytes();
        BlobLoad load = load();
        load.write();

        assertThatThrownBy(load::readBack)
                .isInstanceOf(IOException.class)
                .hasMessageContainingAll("blob 2 of 3 x 5 MB read back different", "at " + lostOffset);
    }

    private BlobLoad load() {
        return new BlobLoad(initiator, THREE_OF_FIVE_PIECES, "test", Progress.silent());
    }

    /** Notes a small letter for a request, and a capital for its answer, which is late enough for others to pass it. */
    private final class NotingDevice implements BlockDevice {
        private final byte[] content = new byte[16 << 20];

        @Override
        public long sizeBytes() {
            return content.length;
        }

        @Override
        public void read(long offset, int length, ReadDone done) {
            events.append('r');
            ByteBuf data = Unpooled.directBuffer(length).writeBytes(content, (int) offset, length);
            loop.execute(() -> done.done(Outcome.OK, data));
        }

        @Override
        public void write(long offset, ByteBuf data, boolean durable, Done done) {
            if (offset != lostOffset) {
                data.readBytes(content, (int) offset, data.readableBytes());
            }
            data.release();
            answerLater('w', done);
        }

        @Override
        public void flush(Done done) {
            answerLater('f', done);
        }

        private void answerLater(char request, Done done) {
            events.append(request);
            loop.schedule(Duration.ofMillis(20), () -> {
                events.append(Character.toUpperCase(request));
                done.done(Outcome.OK);
            });
        }

        @Override
        public void unmap(long offset, int length, Done done) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void mapping(long offset, MappingDone done) {
            throw new UnsupportedOperationException();
        }
    }
}
