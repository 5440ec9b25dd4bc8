package io.stowage.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.loop.NettyLoop;
import io.stowage.memory.Budget;
import io.stowage.scsi.Exports;
import io.stowage.sim.SimLoop;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A login on a real socket, which begins on the control loop and goes on where its volume is. */
@Timeout(60)
class LoginMoveTest {
    private static final String KEYS = "InitiatorName=iqn.test\0TargetName=" + Rig.TARGET + "\0AuthMethod=CHAP\0";

    private final List<Throwable> bugs = new CopyOnWriteArrayList<>();
    private final NettyLoop control = new NettyLoop(bugs::add);
    private final NettyLoop data = new NettyLoop(bugs::add);
    private IscsiServer server;
    private Socket socket;

    @BeforeEach
    void start() throws IOException {
        server = IscsiServer.start(
                control,
                List.of(data),
                new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0),
                new Budget(64 << 20));
        control.eventLoop()
                .submit(() -> {
                    server.route("data", 0);
                    server.markComplete();
                })
                .syncUninterruptibly();
        socket = new Socket(server.address().getAddress(), server.address().getPort());
    }

    @AfterEach
    void stop() throws IOException {
        socket.close();
        server.close();
        NettyLoop.closeAll(List.of(control, data));
        assertThat(bugs).isEmpty();
    }

    @Test
    void keysThatSpanTwoPdusAreAnsweredOnTheVolumesLoopWhichThenOwnsTheConnection() throws IOException {
        data.execute(() -> server.exports(0)
                .add(new Exports.Export("data", new UUID(1, 2), "user", Rig.SECRET, new MemoryVolume(new SimLoop()))));

        Answer first = exchange(Header.CONTINUE, KEYS.substring(0, 40));
        Answer second = exchange(0, KEYS.substring(40));

        assertThat(second.text).contains("AuthMethod=CHAP");
        assertThat(second.header.get(Header.STAT_SN)).isEqualTo(first.header.get(Header.STAT_SN) + 1);
        assertThat(exchange(0, "CHAP_A=5\0").text).contains("CHAP_C=");
        server.close();
        assertThat(socket.getInputStream().read()).isEqualTo(-1);
    }

    @Test
    void aVolumeThatItsLoopDoesNotHaveIsWorthAnotherTry() throws IOException {
        assertThat(exchange(0, KEYS).header.get(Header.LOGIN_STATUS) >>> 16).isEqualTo(LoginFailure.UNAVAILABLE);
    }

    private record Answer(Header header, String text) {}

    private Answer exchange(int flags, String text) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        Header header = new Header().begin(0x40 | Opcode.LOGIN_REQUEST, flags, 1);
        header.setDataBytes(bytes.length);
        socket.getOutputStream().write(header.bytes);
        socket.getOutputStream().write(Arrays.copyOf(bytes, bytes.length + Header.paddingAfter(bytes.length)));
        DataInputStream in = new DataInputStream(socket.getInputStream());
        in.readFully(header.bytes);
        return new Answer(
                header, new String(in.readNBytes(header.dataBytes() + Header.paddingAfter(header.dataBytes())), UTF_8));
    }
}
