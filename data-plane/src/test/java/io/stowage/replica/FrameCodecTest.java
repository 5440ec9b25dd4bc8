package io.stowage.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.store.BlockState;
import io.stowage.store.CarriedChecksums;
import io.stowage.store.StoredReplica;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.zip.CRC32C;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.roaringbitmap.RoaringBitmap;

class FrameCodecTest {
    @Property(seed = "1", tries = 200)
    void requestsComeBackInOrder(
            @ForAll Op op, @ForAll long offset, @ForAll int length, @ForAll @Size(max = 8) List<byte[]> payloads)
            throws Exception {
        ByteBuf batch = Unpooled.buffer();
        for (int id = 0; id < payloads.size(); id++) {
            FrameCodec.append(
                    batch, new Request(op, id, ~offset, offset, length, Unpooled.wrappedBuffer(payloads.get(id))));
        }
        FrameCodec.appendChecksum(batch);

        List<Request> received = new ArrayList<>();
        FrameCodec.readRequests(batch, received::add);

        assertThat(received).hasSameSizeAs(payloads);
        for (int id = 0; id < payloads.size(); id++) {
            assertThat(received.get(id))
                    .isEqualTo(new Request(op, id, ~offset, offset, length, Unpooled.wrappedBuffer(payloads.get(id))));
            received.get(id).payload().release();
        }
        assertThat(batch.refCnt()).isOne();
    }

    @Property(seed = "5", tries = 400)
    void aFlippedBitInAWriteThatCarriesChecksumsDeliversNothing(
            @ForAll @IntRange(max = 8 * (32 + 8192 + 8 + 4) - 1) int bit) {
        ByteBuf batch = Unpooled.buffer();
        FrameCodec.append(batch, writeWithChecksums(Unpooled.wrappedBuffer(new byte[8192])));
        FrameCodec.appendChecksum(batch);
        batch.setByte(bit / 8, batch.getByte(bit / 8) ^ (1 << (bit % 8)));

        List<Request> received = new ArrayList<>();
        assertThatThrownBy(() -> FrameCodec.readRequests(batch, received::add)).hasMessageContaining("checksum");
        assertThat(received).isEmpty();
    }

    @Example
    void dataThatIsDamagedBeforeItIsEncodedIsRefusedToo() {
        Request write = writeWithChecksums(Unpooled.wrappedBuffer(new byte[8192]));
        write.payload().setByte(5000, 1);
        ByteBuf batch = Unpooled.buffer();
        FrameCodec.append(batch, write);
        FrameCodec.appendChecksum(batch);

        assertThatThrownBy(() -> FrameCodec.readRequests(batch, _ -> {}))
                .hasMessage("a write does not match its checksums");
    }

    @Example
    void carriedChecksumsFollowThePayloadAndComeBack() throws Exception {
        ByteBuf batch = Unpooled.buffer();
        FrameCodec.append(batch, writeWithChecksums(Unpooled.wrappedBuffer(new byte[4096])));
        FrameCodec.appendChecksum(batch);
        CRC32C ofZeros = new CRC32C();
        ofZeros.update(new byte[4096]);

        assertThat(batch.getInt(0)).isEqualTo(0x103);
        assertThat(batch.getInt(32 + 4096)).isEqualTo((int) ofZeros.getValue());
        List<Request> received = new ArrayList<>();
        FrameCodec.readRequests(batch, received::add);
        assertThat(received.getFirst().checksums().copyOf(0, 1)).containsExactly((int) ofZeros.getValue());
    }

    private static Request writeWithChecksums(ByteBuf data) {
        return new Request(Op.WRITE, 7, 9, 0x1000, data.readableBytes(), data, CarriedChecksums.of(data));
    }

    @Property
    void aBatchThatLinksToItsPayloadHasTheSameBytesAndFreesIt(@ForAll boolean carried) {
        ByteBuf payload = Unpooled.directBuffer().writeLong(42).writeZero(4088);
        Request write = carried ? writeWithChecksums(payload) : new Request(Op.WRITE, 7, 9, 0x1000, 4096, payload);
        ByteBuf copied = Unpooled.buffer();
        FrameCodec.append(copied, write.withPayload(payload.retainedDuplicate()));
        FrameCodec.appendChecksum(copied);
        ByteBuf linked =
                FrameCodec.linked(Unpooled.buffer().setIndex(5, 5), write.withPayload(payload.retainedDuplicate()));

        assertThat(ByteBufUtil.hexDump(linked)).isEqualTo(ByteBufUtil.hexDump(copied));
        linked.release();
        assertThat(payload.refCnt()).isOne();
    }

    @Example
    void theWireFormIsFixed() {
        ByteBuf batch = Unpooled.buffer();
        FrameCodec.append(batch, new Request(Op.WRITE, 7, 9, 0x1000, 2, Unpooled.wrappedBuffer(new byte[] {1, 2})));

        assertThat(ByteBufUtil.hexDump(batch))
                .isEqualTo("00000003" + "00000007" + "0000000000000009" + "0000000000001000" + "00000002" + "00000002"
                        + "0102");
    }

    @Property(seed = "2", tries = 300)
    void aFlippedBitDeliversNothing(@ForAll @IntRange(max = 8 * (32 + 16 + 4) - 1) int bit) {
        ByteBuf batch = Unpooled.buffer();
        FrameCodec.append(batch, new Reply(ReplyStatus.OK, 1, Unpooled.wrappedBuffer(new byte[16])));
        FrameCodec.appendChecksum(batch);
        batch.setByte(bit / 8, batch.getByte(bit / 8) ^ (1 << (bit % 8)));

        List<Reply> received = new ArrayList<>();
        assertThatThrownBy(() -> FrameCodec.readReplies(batch, received::add)).hasMessageContaining("checksum");
        assertThat(received).isEmpty();
    }

    @Property(seed = "3", tries = 100)
    void aPayloadThatOverrunsItsBatchIsRefused(@ForAll @IntRange(min = 1) int claimed, @ForAll boolean negative) {
        ByteBuf batch = Unpooled.buffer().writeInt(2).writeZero(24).writeInt(negative ? -claimed : claimed);
        FrameCodec.appendChecksum(batch);

        assertThatThrownBy(() -> FrameCodec.readRequests(batch, request -> {})).hasMessageContaining("cut short");
    }

    @Property(seed = "4", tries = 30)
    void granulesSurvivePaging(@ForAll Set<@IntRange(max = (3 << 22) - 1) Integer> granules) throws Exception {
        RoaringBitmap sent = new RoaringBitmap();
        granules.forEach(sent::add);
        sent.add((1L << 22) - 3, (1L << 22) + 3);
        long size = 3 * GranulePages.SPAN_BYTES;

        RoaringBitmap received = new RoaringBitmap();
        for (long page = 0; page < size; page += GranulePages.SPAN_BYTES) {
            received.or(GranulePages.decode(GranulePages.encode(sent, page), page, size));
        }

        assertThat(received.toArray()).isEqualTo(sent.toArray());
    }

    @Example
    void aGranulePastTheEndIsRefused() {
        ByteBuf page = GranulePages.encode(RoaringBitmap.bitmapOf(16), 0);

        assertThatThrownBy(() -> GranulePages.decode(page, 0, 16L * StoredReplica.GRANULE_BYTES))
                .isInstanceOf(MalformedFrameException.class);
    }

    @Example
    void blocksThatShareACrcHaveDifferentDigests() throws Exception {
        byte[] one = endingInItsOwnCrc(1);
        byte[] other = endingInItsOwnCrc(2);
        assertThat(crc(one, one.length)).isEqualTo(crc(other, other.length));

        assertThat(digestOf(one).sameBlock(digestOf(other), 0)).isFalse();
        assertThat(digestOf(one).sameBlock(digestOf(one), 0)).isTrue();
    }

    private static BlockSurvey digestOf(byte[] block) throws MalformedFrameException {
        return BlockSurvey.ofDigests(
                BlockSurvey.encodeDigests(List.of(BlockState.GOOD), Unpooled.wrappedBuffer(block)), 1);
    }

    private static byte[] endingInItsOwnCrc(int first) {
        byte[] block = new byte[StoredReplica.BLOCK_BYTES];
        block[0] = (byte) first;
        ByteBuffer.wrap(block).order(ByteOrder.LITTLE_ENDIAN).putInt(block.length - 4, crc(block, block.length - 4));
        return block;
    }

    private static int crc(byte[] bytes, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }
}
