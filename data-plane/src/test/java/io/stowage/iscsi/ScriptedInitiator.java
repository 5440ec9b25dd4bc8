package io.stowage.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import io.stowage.protocol.LunIdentity;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.Queue;

/** Sends exactly the PDUs that a test says, without a socket. */
final class ScriptedInitiator {
    static final byte[] NOTHING = {};
    static final int READS = 0xC1;
    static final int WRITES = 0xA1;
    static final int IMMEDIATE = 0x40;

    record Pdu(Header header, ByteBuf data) {
        int loginStatus() {
            return header.get(Header.LOGIN_STATUS) >>> 16;
        }

        /** "good", "conflict", or the sense key and code as in "5/2400". */
        String outcome() {
            return switch (header.bytes[Header.STATUS]) {
                case 0 -> "good";
                case 0x18 -> "conflict";
                default -> "%x/%04x".formatted(data.getByte(4), data.getShort(14));
            };
        }

        Map<String, String> keys() {
            try {
                TextPairs text = new TextPairs();
                text.append(data);
                return text.takePairs();
            } catch (ProtocolViolation e) {
                throw new AssertionError(e);
            }
        }
    }

    final EmbeddedChannel channel = new EmbeddedChannel();
    int cmdSn = Integer.MAX_VALUE - 2;

    private final Rig rig;
    private final long isid;
    private final Queue<Pdu> received = new ArrayDeque<>();
    private final Phase collector = (header, data) -> {
        Header copy = new Header();
        System.arraycopy(header.bytes, 0, copy.bytes, 0, Header.BYTES);
        received.add(new Pdu(copy, Unpooled.wrappedBuffer(ByteBufUtil.getBytes(data))));
    };
    private final PduDecoder decoder = new PduDecoder(ByteBufAllocator.DEFAULT, collector);
    private int lastTag;
    private String target = Rig.TARGET;

    ScriptedInitiator(Rig rig, int isid) {
        this.rig = rig;
        this.isid = isid;
        decoder.enter(collector, Limits.SEGMENT_BYTES, false, false);
        Connection.serve(channel, rig.portal);
    }

    ScriptedInitiator of(String volume) {
        target = LunIdentity.targetIqn(volume);
        return this;
    }

    /** From now on the socket takes nothing. */
    void stopReading() {
        channel.pipeline().addFirst("stalled", new ChannelOutboundHandlerAdapter() {
            @Override
            public void flush(ChannelHandlerContext context) {}
        });
    }

    void readAgain() {
        channel.pipeline().remove("stalled");
        channel.flush();
    }

    Pdu login(int flags, String... keys) {
        Header header = new Header().begin(IMMEDIATE | Opcode.LOGIN_REQUEST, flags, 0);
        header.setLong(Header.ISID_AND_TSIH, isid << 16).set(Header.CMD_SN, cmdSn);
        send(header, String.join("\0", keys).getBytes(UTF_8));
        return next();
    }

    Pdu authenticate(String secret, String algorithm) {
        login(0, "InitiatorName=iqn.test", "TargetName=" + target, "AuthMethod=None,CHAP");
        Map<String, String> challenge = login(0, "CHAP_A=" + algorithm).keys();
        try {
            MessageDigest digest = MessageDigest.getInstance(algorithm.equals("5") ? "MD5" : "SHA-256");
            digest.update((byte) Integer.parseInt(challenge.get("CHAP_I")));
            digest.update(secret.getBytes(UTF_8));
            byte[] answer = digest.digest(
                    HexFormat.of().parseHex(challenge.get("CHAP_C").substring(2)));
            return login(0x81, "CHAP_N=user", "CHAP_R=0x" + HexFormat.of().formatHex(answer));
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError(e);
        }
    }

    Map<String, String> logIn(String... keys) {
        authenticate(Rig.SECRET, "5");
        Pdu reply = login(0x87, keys);
        assertThat(reply.loginStatus()).isZero();
        return reply.keys();
    }

    /** Returns the command's tag. */
    int command(int flags, String cdb, int expectedBytes, byte[] immediate) {
        Header header = request(Opcode.COMMAND, flags).set(Header.EXPECTED_LENGTH, expectedBytes);
        ByteBuffer.wrap(header.bytes).put(Header.CDB, HexFormat.of().parseHex(cdb.replace(" ", "")));
        send(header, immediate);
        return header.taskTag();
    }

    int write(int sector, byte[] data) {
        return command(WRITES, "2a00 %08x 00 %04x".formatted(sector, data.length / 512), data.length, data);
    }

    int read(int sector, int bytes) {
        return command(READS, "2800 %08x 00 %04x".formatted(sector, bytes / 512), bytes, NOTHING);
    }

    String run(String cdb, byte[] data) {
        command(data.length == 0 ? READS : WRITES, cdb, data.length == 0 ? 4096 : data.length, data);
        return next().outcome();
    }

    String testUnitReady() {
        return run("00", NOTHING);
    }

    void dataOut(Pdu readyToTransfer, int dataSn, int offset, byte[] data, boolean last) {
        Header asked = readyToTransfer.header();
        Header header = new Header().begin(Opcode.DATA_OUT, last ? Header.FINAL : 0, asked.taskTag());
        header.set(Header.TRANSFER_TAG, asked.get(Header.TRANSFER_TAG));
        send(header.set(Header.DATA_SN, dataSn).set(Header.BUFFER_OFFSET, offset), data);
    }

    int manage(int function, int taskTag) {
        Header header = request(IMMEDIATE | Opcode.TASK_REQUEST, Header.FINAL | function);
        send(header.set(Header.REFERENCED_TAG, taskTag).set(Header.REFERENCED_CMD_SN, cmdSn - 1), NOTHING);
        Header reply = next().header();
        assertThat(reply.opcode()).isEqualTo(Opcode.TASK_RESPONSE);
        return reply.bytes[Header.RESPONSE];
    }

    Header request(int opcode, int flags) {
        Header header = new Header().begin(opcode, flags, ++lastTag).set(Header.TRANSFER_TAG, Header.NO_TAG);
        return header.set(Header.CMD_SN, header.immediate() ? cmdSn : cmdSn++);
    }

    void send(Header header, byte[] data) {
        header.setDataBytes(data.length);
        byte[] padded = Arrays.copyOf(data, data.length + Header.paddingAfter(data.length));
        channel.writeInbound(Unpooled.copiedBuffer(header.bytes, padded));
    }

    Pdu next() {
        assertThat(hasNext()).as("the target sent a PDU").isTrue();
        return received.remove();
    }

    boolean hasNext() {
        rig.loop.runFor(Duration.ZERO);
        for (ByteBuf out = channel.readOutbound(); out != null; out = channel.readOutbound()) {
            try {
                decoder.feed(out);
            } catch (ProtocolViolation e) {
                throw new AssertionError(e);
            }
            out.release();
        }
        return !received.isEmpty();
    }

    static byte[] filled(int bytes, int value) {
        byte[] data = new byte[bytes];
        Arrays.fill(data, (byte) value);
        return data;
    }
}
