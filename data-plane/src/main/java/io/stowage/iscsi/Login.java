package io.stowage.iscsi;

import static io.stowage.iscsi.LoginFailure.AUTHENTICATION;
import static io.stowage.iscsi.LoginFailure.INITIATOR_ERROR;
import static io.stowage.iscsi.LoginFailure.MISSING_PARAMETER;
import static io.stowage.iscsi.LoginFailure.failIf;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The login phase (RFC 7143, 6.3). A volume needs CHAP; discovery, which shows only names, needs nothing. */
final class Login implements Phase {
    private static final int TRANSIT = 0x80;
    private static final int SECURITY = 0;
    private static final int OPERATIONAL = 1;
    private static final int FULL_FEATURE = 3;
    private static final int NAME_CHARS_MAX = 223;
    private static final int KEYS_MAX = 128;
    private static final int TSIH = 0xFFFF;
    private static final Set<String> IDENTITY_KEYS = Set.of("InitiatorName", "TargetName", "SessionType");

    /** The ways in which a login ends, which its connection carries out. */
    interface Outcomes {
        void beginDiscovery(Phase session, Parameters agreed);

        void beginSession(Phase session, Parameters agreed, String volumeName);

        /** The volume is on another loop, where a new login must {@link Login#resume} this one. */
        void moveTo(Portal.Door door, Begun begun);

        void close();
    }

    /** A login up to its first keys, which have not been answered. */
    record Begun(Header header, Map<String, String> keys, SequenceNumbers numbers, long isidAndTsih) {}

    private final Outcomes connection;
    private final Portal portal;
    private final PduWriter writer;
    private final Parameters agreed = new Parameters();
    private final TextPairs request = new TextPairs();
    private final TextPairs reply = new TextPairs();
    private final Set<String> negotiatedKeys = new HashSet<>();

    private SequenceNumbers numbers = new SequenceNumbers(0, 0);
    private int stage = -1;
    private long isidAndTsih;
    private String initiatorPort = "";
    /** Null for discovery. */
    private @Nullable ExportedVolume volume;

    private @Nullable Chap chap;
    private boolean declaredSegment;

    Login(Outcomes connection, Portal portal, PduWriter writer) {
        this.connection = connection;
        this.portal = portal;
        this.writer = writer;
    }

    @Override
    public void handle(Header header, ByteBuf data) throws ProtocolViolation {
        ProtocolViolation.rejectIf(header.opcode() != Opcode.LOGIN_REQUEST, "it did not begin with a login");
        refuseOnFailure(header, () -> step(header, data));
    }

    void resume(Begun begun) {
        stage = currentStage(begun.header);
        isidAndTsih = begun.isidAndTsih;
        numbers = begun.numbers;
        refuseOnFailure(begun.header, () -> {
            negotiate(begun.keys);
            answer(begun.header);
        });
    }

    private interface Step {
        void run() throws LoginFailure, ProtocolViolation;
    }

    private static int currentStage(Header header) {
        return header.flags() >> 2 & 3;
    }

    private static int nextStage(Header header) {
        return header.flags() & 3;
    }

    private void refuseOnFailure(Header header, Step step) {
        try {
            step.run();
        } catch (LoginFailure failure) {
            refuse(header, failure.status, String.valueOf(failure.getMessage()));
        } catch (ProtocolViolation violation) {
            refuse(header, INITIATOR_ERROR, String.valueOf(violation.getMessage()));
        }
    }

    private void step(Header header, ByteBuf data) throws LoginFailure, ProtocolViolation {
        int current = currentStage(header);
        int next = nextStage(header);
        if (stage < 0) {
            stage = current;
            isidAndTsih = header.getLong(Header.ISID_AND_TSIH);
            numbers = new SequenceNumbers(header.get(Header.CMD_SN), header.get(Header.EXP_STAT_SN));
            failIf(header.bytes[Header.VERSION_MIN] != 0, LoginFailure.UNSUPPORTED_VERSION, "the version is unknown");
            failIf((isidAndTsih & TSIH) != 0, LoginFailure.NO_SUCH_SESSION, "a session has one connection");
        }
        boolean transit = header.has(TRANSIT);
        boolean validTransit = next > current && next != 2 && !header.has(Header.CONTINUE);
        failIf(current != stage || stage > OPERATIONAL || (transit && !validTransit), INITIATOR_ERROR, "wrong stage");
        request.append(data);
        if (!header.has(Header.CONTINUE)) {
            Map<String, String> keys = request.takePairs();
            Portal.Door door = initiatorPort.isEmpty() ? doorFor(keys) : null;
            if (door != null) {
                connection.moveTo(door, new Begun(header.copy(), keys, numbers, isidAndTsih));
                return;
            }
            negotiate(keys);
        }
        answer(header);
    }

    private Portal.@Nullable Door doorFor(Map<String, String> keys) {
        return keys.getOrDefault("SessionType", "Normal").equals("Normal")
                ? portal.doorTo(keys.getOrDefault("TargetName", "").toLowerCase(Locale.ROOT))
                : null;
    }

    private void answer(Header header) throws LoginFailure {
        int current = currentStage(header);
        int next = nextStage(header);
        if (!header.has(TRANSIT) || !mayLeaveSecurity()) {
            respond(header, current << 2, isidAndTsih);
        } else if (next == FULL_FEATURE) {
            finish(header, TRANSIT | current << 2 | next);
        } else {
            stage = next;
            respond(header, TRANSIT | current << 2 | next, isidAndTsih);
        }
    }

    private void negotiate(Map<String, String> keys) throws LoginFailure, ProtocolViolation {
        if (initiatorPort.isEmpty()) {
            identify(keys);
        }
        failIf(stage != SECURITY && !authenticated(), AUTHENTICATION, "the volume needs CHAP");
        if (keys.keySet().stream().anyMatch(Chap::owns)) {
            if (chap == null || chap.passed()) {
                throw new LoginFailure(AUTHENTICATION, "CHAP came out of turn");
            }
            chap.step(keys, reply);
        }
        for (Map.Entry<String, String> offer : keys.entrySet()) {
            String key = offer.getKey();
            if (IDENTITY_KEYS.contains(key) || Chap.owns(key)) {
                continue;
            }
            failIf(
                    !negotiatedKeys.add(key) || negotiatedKeys.size() > KEYS_MAX,
                    INITIATOR_ERROR,
                    "too many keys, or one twice");
            String answer =
                    key.equals("AuthMethod") ? chooseMethod(offer.getValue()) : agreed.answer(key, offer.getValue());
            if (answer != null) {
                reply.add(key, answer);
            }
        }
        if (stage == OPERATIONAL && !declaredSegment) {
            declaredSegment = true;
            reply.add(Parameters.SEGMENT_KEY, volume == null ? Limits.LOGIN_SEGMENT_BYTES : Limits.SEGMENT_BYTES);
        }
    }

    private void identify(Map<String, String> keys) throws LoginFailure {
        String initiator = keys.getOrDefault("InitiatorName", "");
        failIf(initiator.isEmpty(), MISSING_PARAMETER, "the initiator gave no name");
        failIf(initiator.length() > NAME_CHARS_MAX, INITIATOR_ERROR, "the initiator's name is too long");
        initiatorPort = "%s,i,0x%012x".formatted(initiator.toLowerCase(Locale.ROOT), isidAndTsih >>> 16);
        String type = keys.getOrDefault("SessionType", "Normal");
        if (type.equals("Discovery")) {
            return;
        }
        failIf(!type.equals("Normal"), LoginFailure.UNSUPPORTED_SESSION_TYPE, "the session's type is unknown");
        String target = keys.getOrDefault("TargetName", "");
        failIf(target.isEmpty(), MISSING_PARAMETER, "no target was named");
        volume = portal.find(target.toLowerCase(Locale.ROOT));
        failIf(volume == null && !portal.isComplete(), LoginFailure.UNAVAILABLE, "the agent is starting");
        failIf(volume == null, LoginFailure.NOT_FOUND, "no such volume is attached to this node");
        reply.add("TargetPortalGroupTag", Portal.GROUP_TAG);
    }

    private String chooseMethod(String offers) throws LoginFailure {
        String method = Parameters.firstOf(offers, List.of(volume == null ? "None" : "CHAP"));
        failIf(
                method.equals(Parameters.REJECT),
                AUTHENTICATION,
                volume == null ? "discovery takes no secret" : "the volume needs CHAP");
        if (volume != null) {
            chap = new Chap(volume.chapUser, volume.chapSecret);
        }
        return method;
    }

    private boolean authenticated() {
        return volume == null || (chap != null && chap.passed());
    }

    private boolean mayLeaveSecurity() throws LoginFailure {
        failIf(volume != null && chap == null, AUTHENTICATION, "the volume needs CHAP");
        return authenticated();
    }

    private void finish(Header header, int flags) throws LoginFailure {
        ExportedVolume joined = volume;
        int handle = portal.newSessionHandle();
        TextExchange text = new TextExchange(portal, agreed, joined == null ? null : joined.targetName);
        Session session = new Session(writer, agreed, numbers, text, connection::close);
        if (joined == null) {
            respond(header, flags, isidAndTsih | handle);
            connection.beginDiscovery(session, agreed);
            return;
        }
        failIf(portal.find(joined.targetName) != joined, LoginFailure.UNAVAILABLE, "the attachment changed meanwhile");
        failIf(
                joined.sessionCount() >= Limits.SESSIONS_PER_VOLUME && !joined.hasSession(initiatorPort),
                LoginFailure.OUT_OF_RESOURCES,
                "the volume has " + Limits.SESSIONS_PER_VOLUME + " sessions already");
        numbers.grant(Limits.WINDOW);
        respond(header, flags, isidAndTsih | handle);
        session.join(joined, initiatorPort);
        connection.beginSession(session, agreed, joined.volumeName);
    }

    private void respond(Header header, int flags, long session) throws LoginFailure {
        byte[] text = reply.takeBytes();
        failIf(text.length > Limits.LOGIN_SEGMENT_BYTES, INITIATOR_ERROR, "the answer would be too long");
        begin(header, flags).setLong(Header.ISID_AND_TSIH, session);
        writer.send(Unpooled.wrappedBuffer(text));
    }

    private void refuse(Header header, int status, String why) {
        if (status != LoginFailure.UNAVAILABLE) {
            String prefix = volume == null ? "" : "volume " + volume.volumeName + ": ";
            portal.warnRateLimited(prefix + "refused an iSCSI login: " + why);
        }
        begin(header, 0).setLong(Header.ISID_AND_TSIH, isidAndTsih).set(Header.LOGIN_STATUS, status << 16);
        writer.send();
        connection.close();
    }

    private Header begin(Header header, int flags) {
        return numbers.stamp(writer.begin(Opcode.LOGIN_RESPONSE, flags, header.taskTag()), true);
    }
}
