package io.stowage.bench.initiator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What real targets don't do on demand. The test plays the target; e2e/ has the tests against real ones. */
@Timeout(60)
class ScriptedTargetTest {
    private static final int WIDE = 100;

    private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    private Socket socket;
    private int nextCmdSn;
    private long isid;

    ScriptedTargetTest() throws IOException {}

    @AfterEach
    void close() throws IOException {
        listener.close();
        socket.close();
    }

    @Test
    void keepsToTheWindowAndAnswersPings() throws Exception {
        Future<Integer> relogins = startReading(2, Duration.ofMinutes(1));
        acceptAndDescribe(1);

        ByteBuffer first = receive();
        send(header(0x20, 0x80, -1, 0).putInt(20, 77), 0);
        ByteBuffer answer = receive();
        assertThat(answer.get(0)).as("a NOP-Out, and not the second read").isEqualTo((byte) 0x40);
        assertThat(answer.getInt(20)).isEqualTo(77);

        sendData(first, 4096, 1);
        sendData(receive(), 4096, 1);
        assertThat(relogins.get()).isZero();
    }

    @Test
    void repeatsACommandThatFoundTheTargetBusy() throws Exception {
        Future<Integer> relogins = startReading(1, Duration.ofMinutes(1));
        acceptAndDescribe(WIDE);

        send(header(0x21, 0x80, receive().getInt(16), WIDE).put(3, (byte) 0x08), 0);
        sendData(receive(), 4096, WIDE);

        assertThat(relogins.get()).isZero();
    }

    @Test
    void reinstatesTheSessionAndRepeatsWhatWasUnanswered() throws Exception {
        Future<Integer> relogins = startReading(1, Duration.ofMinutes(1));
        acceptAndDescribe(WIDE);
        long firstIsid = isid;
        ByteBuffer lost = receive();
        socket.close();

        accept();
        ByteBuffer repeated = receive();
        sendData(repeated, 4096, WIDE);

        assertThat(isid).isEqualTo(firstIsid);
        assertThat(repeated.slice(32, 16)).isEqualTo(lost.slice(32, 16));
        assertThat(relogins.get()).isOne();
    }

    @Test
    void takesNoShortReadForASuccess() throws Exception {
        Future<Integer> relogins = startReading(1, Duration.ofMinutes(1));
        acceptAndDescribe(WIDE);

        sendData(receive(), 512, WIDE);

        assertThatThrownBy(relogins::get).hasMessageContaining("only a part of the data");
    }

    @Test
    void givesUpOnASilentPeer() throws Exception {
        Future<Integer> relogins = startReading(1, Duration.ofSeconds(2));
        socket = listener.accept();

        assertThatThrownBy(relogins::get).hasCauseInstanceOf(SocketTimeoutException.class);
    }

    @Test
    void refusesAPeerThatIsNoTarget() throws Exception {
        Future<Integer> relogins = startReading(1, Duration.ofMinutes(1));
        socket = listener.accept();
        byte[] text = new byte[100];
        Arrays.fill(text, (byte) 'x');
        socket.getOutputStream().write(text);

        assertThatThrownBy(relogins::get).hasMessageContaining("is it an iSCSI target?");
    }

    private Future<Integer> startReading(int reads, Duration stallTimeout) {
        LunUrl url = LunUrl.parse("iscsi://127.0.0.1:" + listener.getLocalPort() + "/iqn.a/0", Map.of());
        Load load = new Load() {
            private long issued;

            @Override
            public boolean next(Request request) {
                request.read(4096 * ++issued, 4096);
                return issued <= reads;
            }

            @Override
            public void completed(Request request, long nowNanos) {}
        };
        var task = new FutureTask<>(() -> {
            try (Initiator initiator = Initiator.connect(url, stallTimeout)) {
                initiator.run(load, reads, 4096);
                return initiator.relogins();
            }
        });
        Thread.ofPlatform().daemon().start(task);
        return task;
    }

    private void accept() throws IOException {
        socket = listener.accept();
        for (int stage = 0; stage < 2; stage++) {
            ByteBuffer login = receive();
            isid = login.getLong(8);
            nextCmdSn = login.getInt(24);
            send(header(0x23, login.get(1), 0, 1), 0);
        }
    }

    /** Answers READ CAPACITY, and refuses the block limits page as old targets do. */
    private void acceptAndDescribe(int window) throws IOException {
        accept();
        send(header(0x25, 0x81, receive().getInt(16), window).putLong(48, 1000).putInt(56, 512), 32);
        ByteBuffer refusal = header(0x21, 0x80, receive().getInt(16), window).put(3, (byte) 0x02);
        send(refusal.putShort(48, (short) 18).put(50, (byte) 0x70).put(52, (byte) 0x05), 20);
    }

    private ByteBuffer receive() throws IOException {
        var in = new DataInputStream(socket.getInputStream());
        ByteBuffer header = ByteBuffer.allocate(48);
        in.readFully(header.array());
        in.skipNBytes((header.getInt(4) + 3) & ~3);
        if (header.get(0) == 0x01) {
            assertThat(header.getInt(24)).isEqualTo(nextCmdSn++);
        }
        return header;
    }

    private ByteBuffer header(int opcode, int flags, int taskTag, int window) {
        return ByteBuffer.allocate(48 + 4096)
                .put(0, (byte) opcode)
                .put(1, (byte) flags)
                .putInt(16, taskTag)
                .putInt(28, nextCmdSn)
                .putInt(32, nextCmdSn + window - 1);
    }

    private void sendData(ByteBuffer command, int length, int window) throws IOException {
        send(header(0x25, 0x81, command.getInt(16), window), length);
    }

    private void send(ByteBuffer pdu, int dataLength) throws IOException {
        Channels.newChannel(socket.getOutputStream())
                .write(pdu.putInt(4, dataLength).limit(48 + dataLength));
    }
}
