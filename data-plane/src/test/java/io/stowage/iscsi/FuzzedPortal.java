package io.stowage.iscsi;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.netty.channel.embedded.EmbeddedChannel;
import io.stowage.fuzz.StrictDevice;
import io.stowage.memory.Budget;
import io.stowage.protocol.LunIdentity;
import io.stowage.scsi.Exports;
import io.stowage.sim.SimLoop;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A portal with one volume, and initiators that reach it without a socket. Any internal error is thrown. */
final class FuzzedPortal {
    static final String TARGET = LunIdentity.targetIqn("fuzz");
    static final String INTRODUCTION = "InitiatorName=iqn.a\0TargetName=" + TARGET + "\0AuthMethod=CHAP\0";

    /** In a login's text, stands for the right answer to the last challenge. */
    static final String RIGHT_RESPONSE = "<right>";

    private static final String SECRET = "twelve-letters";
    private static final Pattern CHALLENGE = Pattern.compile("CHAP_A=(.)\0CHAP_I=(\\d+)\0CHAP_C=0x(\\w+)\0");

    private final SimLoop loop = new SimLoop();
    private final StrictDevice device = new StrictDevice(loop);
    private final List<ByteBuf> allocated = new ArrayList<>();
    private final List<Peer> peers = new ArrayList<>();
    /** Small, so that commands soon wait for it. */
    private final Budget memory = new Budget(8 << 20);

    private final Portal portal = new Portal(loop, memory, bug -> {
        throw new AssertionError(bug);
    });

    FuzzedPortal() {
        portal.add(new Exports.Export("fuzz", new UUID(1, 1), "user", SECRET, device));
        portal.markComplete();
    }

    boolean hasSession() {
        return portal.find(TARGET).sessionCount() > 0;
    }

    Peer connect() {
        peers.add(new Peer());
        return peers.getLast();
    }

    void settle() {
        loop.runFor(Duration.ofMillis(100));
        peers.forEach(Peer::receive);
    }

    /** Checks that the volume still takes a login, and that nothing stays held once all have left. */
    void finish() {
        connect().logIn(99, "");
        peers.forEach(peer -> peer.channel.close().syncUninterruptibly());
        settle();
        loop.runUntil(loop::isIdle);
        if (memory.usedBytes() != 0 || memory.waitingRequests() != 0 || hasSession()) {
            throw new AssertionError("A session, or " + memory.usedBytes() + " bytes of the budget, stayed behind");
        }
        StrictDevice.checkReleased(allocated);
        device.checkReleased();
    }

    final class Peer {
        final EmbeddedChannel channel = new EmbeddedChannel();

        /** The start of all that the target has sent. */
        private final StringBuilder received = new StringBuilder();

        private Peer() {
            channel.config().setAllocator(new CountingAllocator());
            Connection.serve(channel, portal);
        }

        void logIn(int isid, String operationalKeys) {
            sendText(Opcode.LOGIN_REQUEST, 0x00, isid, INTRODUCTION);
            sendText(Opcode.LOGIN_REQUEST, 0x00, isid, "CHAP_A=5\0");
            sendText(Opcode.LOGIN_REQUEST, 0x81, isid, "CHAP_N=user\0CHAP_R=" + RIGHT_RESPONSE + "\0");
            sendText(Opcode.LOGIN_REQUEST, 0x87, isid, operationalKeys);
            if (!channel.isOpen() || !hasSession()) {
                throw new AssertionError("A right login was refused");
            }
        }

        void sendText(int opcode, int flags, int isid, String text) {
            String filled = text.contains(RIGHT_RESPONSE) ? text.replace(RIGHT_RESPONSE, response()) : text;
            byte[] data = filled.getBytes(ISO_8859_1);
            Header header = new Header().begin(0x40 | opcode, flags, 1).set(Header.TRANSFER_TAG, Header.NO_TAG);
            header.setLong(Header.ISID_AND_TSIH, (long) isid << 16).setDataBytes(data.length);
            int paddedBytes = data.length + Header.paddingAfter(data.length);
            send(Unpooled.wrappedBuffer(header.bytes, Arrays.copyOf(data, paddedBytes)), Integer.MAX_VALUE);
            settle();
        }

        private String response() {
            Matcher challenge = CHALLENGE.matcher(received);
            if (!challenge.find()) {
                return "";
            }
            try {
                MessageDigest digest =
                        MessageDigest.getInstance(challenge.group(1).equals("5") ? "MD5" : "SHA-256");
                digest.update((byte) Integer.parseInt(challenge.group(2)));
                digest.update(SECRET.getBytes(ISO_8859_1));
                return "0x"
                        + HexFormat.of().formatHex(digest.digest(HexFormat.of().parseHex(challenge.group(3))));
            } catch (NoSuchAlgorithmException e) {
                throw new AssertionError(e);
            }
        }

        /** Reads the bytes into the buffers that the connection asks for, as a socket would. */
        void send(ByteBuf bytes, int readBytesMax) {
            while (bytes.isReadable() && channel.isOpen()) {
                ByteBuf in = channel.unsafe().recvBufAllocHandle().allocate(channel.alloc());
                in.writeBytes(bytes, Math.min(readBytesMax, Math.min(in.writableBytes(), bytes.readableBytes())));
                // Past the pipeline, which would only log what a login throws.
                channel.pipeline()
                        .get(Connection.class)
                        .channelRead(channel.pipeline().firstContext(), in);
            }
        }

        private void receive() {
            channel.runPendingTasks();
            channel.checkException();
            for (ByteBuf out = channel.readOutbound(); out != null; out = channel.readOutbound()) {
                if (received.length() + out.readableBytes() < Limits.TEXT_BYTES) {
                    received.append(out.toString(ISO_8859_1));
                }
                out.release();
            }
        }
    }

    private final class CountingAllocator extends AbstractByteBufAllocator {
        @Override
        protected ByteBuf newHeapBuffer(int bytes, int bytesMax) {
            allocated.removeIf(buffer -> buffer.refCnt() == 0);
            allocated.add(new UnpooledHeapByteBuf(this, bytes, bytesMax));
            return allocated.getLast();
        }

        @Override
        protected ByteBuf newDirectBuffer(int bytes, int bytesMax) {
            return newHeapBuffer(bytes, bytesMax);
        }

        @Override
        public boolean isDirectBufferPooled() {
            return false;
        }
    }
}
