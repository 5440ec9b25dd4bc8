package io.stowage.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import io.stowage.sim.SimLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class CodecTest {
    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
    private final List<ByteBuf> decoded = new ArrayList<>();
    private final Phase collector = (header, data) -> {
        assertThat(header.taskTag()).isEqualTo(decoded.size());
        decoded.add(Unpooled.wrappedBuffer(ByteBufUtil.getBytes(data)));
    };

    @Property(tries = 200, seed = "1")
    void pdusSurviveAnySplit(
            @ForAll @Size(max = 6) List<@IntRange(max = 70_000) Integer> lengths,
            @ForAll boolean headerDigest,
            @ForAll boolean dataDigest,
            @ForAll long seed)
            throws ProtocolViolation {
        Random random = new Random(seed);
        List<ByteBuf> sent =
                lengths.stream().map(length -> noise(random, length)).toList();
        ByteBuf stream = encode(sent, headerDigest, dataDigest);
        PduDecoder decoder = decoder(headerDigest, dataDigest);

        while (stream.isReadable()) {
            int bytes = Math.min(stream.readableBytes(), 1 + random.nextInt(1 << random.nextInt(17)));
            ByteBuf gap = decoder.gap(1);
            if (gap == null) {
                decoder.feed(stream.readSlice(bytes));
            } else {
                gap.writeBytes(stream, Math.min(bytes, gap.writableBytes()));
                decoder.gapFilled(gap.readableBytes());
                gap.release();
            }
        }

        assertThat(decoded).isEqualTo(sent);
        assertThat(stream.refCnt()).isOne();
        assertThat(allocator.metric().usedDirectMemory()).isZero();
    }

    @Property(tries = 300, seed = "2")
    void withDigestsAFlippedBitDeliversNothing(@ForAll @IntRange(max = 300) int length, @ForAll long seed) {
        Random random = new Random(seed);
        ByteBuf stream = encode(List.of(noise(random, length)), true, true);
        int at = random.nextInt(stream.readableBytes());
        stream.setByte(at, stream.getByte(at) ^ (1 << random.nextInt(8)));
        PduDecoder decoder = decoder(true, true);

        try {
            decoder.feed(stream);
        } catch (ProtocolViolation expected) {
            assertThat(expected).hasMessageContaining("digest");
        }
        decoder.close();

        assertThat(decoded).isEmpty();
        assertThat(stream.refCnt()).isOne();
        assertThat(allocator.metric().usedDirectMemory()).isZero();
    }

    @Example
    void aPeerThatDoesNotReadHoldsLittleMoreThanItsBytes() {
        SimLoop loop = new SimLoop();
        EmbeddedChannel channel = new EmbeddedChannel(new ChannelOutboundHandlerAdapter() {
            @Override
            public void flush(ChannelHandlerContext context) {}
        });
        channel.config().setAllocator(allocator);
        PduWriter writer = new PduWriter(channel, loop);

        for (int turn = 0; turn < 200; turn++) {
            writer.begin(Opcode.NOP_IN, Header.FINAL, turn);
            writer.send(Unpooled.wrappedBuffer(new byte[1]));
            loop.step();
        }

        assertThat(allocator.metric().usedDirectMemory()).isLessThan(100 << 10);
        writer.close();
    }

    @Example
    void discardedDataTakesNoMemoryAndIsStillCheckedAgainstItsDigest() throws ProtocolViolation {
        Phase discarder = new Phase() {
            @Override
            public ByteBuf destinationFor(Header header) {
                return DISCARD;
            }

            @Override
            public void handle(Header header, ByteBuf data) throws ProtocolViolation {
                collector.handle(header, data);
            }
        };
        PduDecoder decoder = decoder(false, true);
        decoder.enter(discarder, Limits.SEGMENT_BYTES, false, true);
        ByteBuf stream = encode(List.of(noise(new Random(1), 50_001)), false, true);

        decoder.feed(stream.slice(0, 20_000));
        assertThat(allocator.metric().usedDirectMemory()).isZero();
        decoder.feed(stream.slice(20_000, stream.readableBytes() - 20_000));
        assertThat(decoded).containsExactly(Unpooled.EMPTY_BUFFER);

        stream.setByte(1000, ~stream.getByte(1000));
        assertThatThrownBy(() -> decoder.feed(stream)).hasMessageContaining("digest");
    }

    /** RFC 7143, A.4. */
    @Example
    void theDigestOfZerosIsTheStandards() {
        ByteBuf stream = encode(List.of(Unpooled.wrappedBuffer(new byte[32])), false, true);

        assertThat(ByteBufUtil.hexDump(stream)).endsWith("aa36918a");
    }

    private PduDecoder decoder(boolean headerDigest, boolean dataDigest) {
        decoded.clear();
        PduDecoder decoder = new PduDecoder(allocator, collector);
        decoder.enter(collector, Limits.SEGMENT_BYTES, headerDigest, dataDigest);
        return decoder;
    }

    private static ByteBuf noise(Random random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return Unpooled.wrappedBuffer(bytes);
    }

    static ByteBuf encode(List<ByteBuf> segments, boolean headerDigest, boolean dataDigest) {
        SimLoop loop = new SimLoop();
        EmbeddedChannel channel = new EmbeddedChannel();
        PduWriter writer = new PduWriter(channel, loop);
        writer.useDigests(headerDigest, dataDigest);
        for (int tag = 0; tag < segments.size(); tag++) {
            writer.begin(Opcode.DATA_IN, Header.FINAL, tag);
            writer.send(segments.get(tag));
        }
        loop.runFor(Duration.ZERO);
        ByteBuf stream = Unpooled.buffer();
        for (ByteBuf out = channel.readOutbound(); out != null; out = channel.readOutbound()) {
            stream.writeBytes(out);
            out.release();
        }
        return stream;
    }
}
