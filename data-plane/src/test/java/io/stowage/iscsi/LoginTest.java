package io.stowage.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.stowage.iscsi.ScriptedInitiator.Pdu;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LoginTest {
    private final Rig rig = new Rig();

    @ParameterizedTest
    @ValueSource(strings = {"5", "7"})
    void onlyTheRightSecretPasses(String algorithm) {
        assertThat(rig.connect(1).authenticate(Rig.SECRET, algorithm).loginStatus())
                .isZero();

        ScriptedInitiator wrong = rig.connect(2);
        assertThat(wrong.authenticate("another-secret", algorithm).loginStatus())
                .isEqualTo(LoginFailure.AUTHENTICATION);
        assertThat(wrong.channel.isOpen()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"0x87, X=1", "0x83, X=1", "0x81, X=1", "0x83, AuthMethod=None", "0x83, CHAP_R=0x00"})
    void chapCannotBeSkipped(int flags, String key) {
        Pdu reply = rig.connect(1).login(flags, "InitiatorName=iqn.test", "TargetName=" + Rig.TARGET, key);

        assertThat(reply.loginStatus()).isEqualTo(LoginFailure.AUTHENTICATION);
    }

    @Test
    void anUnknownTargetIsRetryableUntilTheAgentKnowsItsVolumes() {
        String[] keys = {"InitiatorName=iqn.test", "TargetName=iqn.other"};
        assertThat(rig.connect(1).login(0, keys).loginStatus()).isEqualTo(LoginFailure.UNAVAILABLE);

        rig.portal.markComplete();
        assertThat(rig.connect(1).login(0, keys).loginStatus()).isEqualTo(LoginFailure.NOT_FOUND);
    }

    @Test
    void aLoginThatOutlastsItsAttachmentIsRefused() {
        ScriptedInitiator initiator = rig.connect(1);
        initiator.authenticate(Rig.SECRET, "5");
        rig.export("data");

        assertThat(initiator.login(0x87).loginStatus()).isEqualTo(LoginFailure.UNAVAILABLE);
    }

    @Test
    void offersAreSettledWithinOurLimits() {
        Map<String, String> answers = rig.connect(1)
                .logIn(
                        "MaxBurstLength=0xfffc00",
                        "FirstBurstLength=4096",
                        "InitialR2T=No",
                        "MaxConnections=8",
                        "ErrorRecoveryLevel=2",
                        "DefaultTime2Wait=soon",
                        "HeaderDigest=MD5,None",
                        "X-private=1");

        assertThat(answers)
                .containsExactlyInAnyOrderEntriesOf(Map.of(
                        "MaxBurstLength", "1048576",
                        "FirstBurstLength", "4096",
                        "InitialR2T", "Yes",
                        "MaxConnections", "1",
                        "ErrorRecoveryLevel", "0",
                        "DefaultTime2Wait", "Reject",
                        "HeaderDigest", "None",
                        "X-private", "NotUnderstood",
                        "MaxRecvDataSegmentLength", "1048576"));
    }

    @Test
    void aStalledLoginEndsAlone() {
        ScriptedInitiator working = rig.session(1);
        ScriptedInitiator stalled = rig.connect(2);
        stalled.channel.writeInbound(Unpooled.wrappedBuffer(new byte[20]));

        rig.loop.runFor(Limits.LOGIN_TIME.plus(Duration.ofSeconds(1)));

        assertThat(stalled.channel.isOpen()).isFalse();
        assertThat(working.testUnitReady()).isEqualTo("good");
    }

    @Test
    void aFloodOfConnectionsLocksNobodyOut() {
        ScriptedInitiator working = rig.session(1);
        List<ScriptedInitiator> flood = IntStream.range(0, 2 * Limits.UNAUTHENTICATED_CONNECTIONS)
                .mapToObj(rig::connect)
                .toList();

        assertThat(flood).filteredOn(each -> each.channel.isOpen()).hasSize(Limits.UNAUTHENTICATED_CONNECTIONS);
        assertThat(rig.session(2).testUnitReady()).isEqualTo("good");
        assertThat(working.testUnitReady()).isEqualTo("good");
    }

    @Test
    void aVolumesSessionsAreLimitedButCanBeReinstated() {
        List<ScriptedInitiator> sessions = IntStream.range(0, Limits.SESSIONS_PER_VOLUME)
                .mapToObj(rig::session)
                .toList();
        ScriptedInitiator another = rig.connect(99);
        another.authenticate(Rig.SECRET, "5");

        assertThat(another.login(0x87).loginStatus()).isEqualTo(LoginFailure.OUT_OF_RESOURCES);
        assertThat(rig.session(0).testUnitReady()).isEqualTo("good");
        assertThat(sessions.getFirst().channel.isOpen()).isFalse();
    }

    @Test
    void discoveryListsEveryTargetOverSeveralPdus() {
        IntStream.range(0, 500).forEach(number -> rig.export("volume-" + number));
        ScriptedInitiator initiator = rig.connect(1);
        initiator.login(0x87, "InitiatorName=iqn.test", "SessionType=Discovery");

        initiator.send(initiator.request(Opcode.TEXT_REQUEST, Header.FINAL), "SendTargets=All\0".getBytes(UTF_8));
        Pdu part = initiator.next();
        StringBuilder text = new StringBuilder(part.data().toString(UTF_8));
        while (!part.header().has(Header.FINAL)) {
            Header more = initiator.request(Opcode.TEXT_REQUEST, Header.FINAL);
            initiator.send(more.set(Header.TRANSFER_TAG, part.header().get(Header.TRANSFER_TAG)), new byte[0]);
            part = initiator.next();
            text.append(part.data().toString(UTF_8));
        }

        assertThat(text.toString().replace('\0', '\n').lines().filter(line -> line.startsWith("TargetName=")))
                .hasSize(501)
                .doesNotHaveDuplicates();
        initiator.read(0, 512);
        assertThat(initiator.next().header().opcode()).isEqualTo(Opcode.REJECT);
    }
}
