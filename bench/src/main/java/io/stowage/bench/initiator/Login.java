package io.stowage.bench.initiator;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** The login phase (RFC 7143, sections 6 and 13): authentication, then the session's parameters. */
final class Login {
    private static final String INITIATOR_NAME = "iqn.2026-12.io.stowage:bench";
    private static final int SECURITY = 0;
    private static final int OPERATIONAL = 1;
    private static final int FULL_FEATURE = 3;
    private static final int ROUNDS_MAX = 32;
    private static final int LENGTH_MIN = 512;
    private static final int LENGTH_MAX = 0xFF_FFFF;
    private static final int FIRST_BURST_BYTES = 256 << 10;
    private static final int BURST_BYTES = 4 << 20;
    private static final Set<String> DECLARED_BY_TARGET =
            Set.of("TargetAlias", "TargetAddress", "TargetPortalGroupTag");

    /** What the login settled, and the sequence numbers that the session starts from. */
    record Parameters(
            boolean immediateData,
            boolean initialR2t,
            int firstBurstBytes,
            int segmentBytes,
            int cmdSn,
            int maxCmdSn,
            int expStatSn) {}

    private final Connection connection;
    private final LunUrl url;
    private final long isid;
    private final long deadline;
    private int stage = SECURITY;
    private int expStatSn;
    private int rounds;

    /** A login with the ISID of an earlier one replaces that session, and the target ends its tasks. */
    Login(Connection connection, LunUrl url, long isid, Duration timeout) {
        this.connection = connection;
        this.url = url;
        this.isid = isid;
        deadline = System.nanoTime() + timeout.toNanos();
    }

    Parameters perform() throws IOException, InterruptedException {
        authenticate();
        while (stage == SECURITY) {
            exchangeKeys(Map.of(), true);
        }
        Map<String, String> offer = offer();
        Map<String, String> agreed = new HashMap<>();
        Map<String, String> toSend = offer;
        while (stage == OPERATIONAL) {
            Map<String, String> reply = exchangeKeys(toSend, true);
            agreed.putAll(reply);
            toSend = new LinkedHashMap<>();
            for (String key : reply.keySet()) {
                if (!offer.containsKey(key) && !DECLARED_BY_TARGET.contains(key)) {
                    toSend.put(key, "NotUnderstood");
                }
            }
        }
        agreed.values().removeAll(Set.of("Irrelevant", "Reject", "NotUnderstood"));
        connection.useDigests("CRC32C".equals(agreed.get("HeaderDigest")), "CRC32C".equals(agreed.get("DataDigest")));
        return new Parameters(
                !"No".equals(agreed.get("ImmediateData")),
                !"No".equals(agreed.get("InitialR2T")),
                Math.min(FIRST_BURST_BYTES, length(agreed, "FirstBurstLength", 64 << 10)),
                Math.min(Connection.SEGMENT_BYTES_MAX, length(agreed, "MaxRecvDataSegmentLength", 8 << 10)),
                connection.getInt(Pdu.EXP_CMD_SN),
                connection.getInt(Pdu.MAX_CMD_SN),
                expStatSn);
    }

    private void authenticate() throws IOException, InterruptedException {
        LunUrl.Credentials ours = url.initiatorChap();
        Map<String, String> identity = new LinkedHashMap<>();
        identity.put("InitiatorName", INITIATOR_NAME);
        identity.put("TargetName", url.target());
        identity.put("SessionType", "Normal");
        identity.put("AuthMethod", ours == null ? "None" : "CHAP,None");
        String method = exchangeKeys(identity, ours == null).getOrDefault("AuthMethod", "None");
        if (ours != null && method.equals("CHAP")) {
            var chap = new Chap(ours, url.targetChap());
            chap.checkTarget(exchangeKeys(chap.answer(exchangeKeys(Map.of("CHAP_A", Chap.MD5), false)), true));
        } else if (!method.equals("None")) {
            throw new RefusedException("the target wants a CHAP user and secret, or a method other than CHAP");
        } else if (url.targetChap() != null) {
            throw new RefusedException("the target did not use CHAP, so it has not proved who it is");
        }
    }

    private Map<String, String> offer() {
        Map<String, String> keys = new LinkedHashMap<>();
        keys.put("HeaderDigest", url.headerDigest() ? "CRC32C" : "None,CRC32C");
        keys.put("DataDigest", "None,CRC32C");
        keys.put("InitialR2T", "No");
        keys.put("ImmediateData", "Yes");
        keys.put("MaxBurstLength", Integer.toString(BURST_BYTES));
        keys.put("FirstBurstLength", Integer.toString(FIRST_BURST_BYTES));
        keys.put("MaxRecvDataSegmentLength", Integer.toString(Connection.SEGMENT_BYTES_MAX));
        keys.put("MaxOutstandingR2T", "1");
        keys.put("MaxConnections", "1");
        keys.put("DataPDUInOrder", "Yes");
        keys.put("DataSequenceInOrder", "Yes");
        keys.put("DefaultTime2Wait", "0");
        keys.put("DefaultTime2Retain", "0");
        keys.put("ErrorRecoveryLevel", "0");
        return keys;
    }

    /** Sends keys, and returns the target's, which may take several PDUs. */
    private Map<String, String> exchangeKeys(Map<String, String> keys, boolean leaveStage)
            throws IOException, InterruptedException {
        var text = new ByteArrayOutputStream();
        int flags = roundTrip(keys, leaveStage, text);
        while ((flags & Pdu.LOGIN_CONTINUES) != 0) {
            flags = roundTrip(Map.of(), false, text);
        }
        if ((flags & Pdu.LOGIN_TRANSIT) != 0) {
            stage = flags & 3;
        }
        return parse(text.toByteArray());
    }

    private int roundTrip(Map<String, String> keys, boolean leaveStage, ByteArrayOutputStream reply)
            throws IOException, InterruptedException {
        if (++rounds > ROUNDS_MAX) {
            throw new RefusedException("the target did not end the login in " + ROUNDS_MAX + " rounds");
        }
        var text = new StringBuilder();
        keys.forEach((key, value) -> text.append(key).append('=').append(value).append('\0'));
        byte[] bytes = text.toString().getBytes(UTF_8);
        int transit = leaveStage ? Pdu.LOGIN_TRANSIT | (stage == SECURITY ? OPERATIONAL : FULL_FEATURE) : 0;
        connection
                .begin(Pdu.LOGIN_REQUEST | Pdu.IMMEDIATE, transit | stage << 2)
                .setLong(Pdu.ISID, isid << 16)
                .setInt(Pdu.CMD_SN, 1)
                .setInt(Pdu.EXP_STAT_SN, expStatSn)
                .end(ByteBuffer.wrap(bytes), 0, bytes.length);
        while (!connection.next()) {
            if (System.nanoTime() - deadline > 0) {
                throw new SocketTimeoutException("the target did not answer the login");
            }
            connection.exchange(100);
        }
        if (connection.opcode() != Pdu.LOGIN_RESPONSE) {
            throw new RefusedException("the peer's answer is not a login response; is it an iSCSI target?");
        }
        checkStatus(connection.getInt(Pdu.LOGIN_STATUS) >>> 16);
        expStatSn = connection.getInt(Pdu.STAT_SN) + 1;
        reply.writeBytes(connection.dataBytes());
        return connection.getByte(Pdu.FLAGS);
    }

    private void checkStatus(int status) throws IOException {
        String code = " (login status 0x%04x)".formatted(status);
        switch (status >> 8) {
            case 0 -> {}
            // A redirect is not followed: the benchmark overwrites data, so it goes only where the user pointed it.
            case 1 ->
                throw new RefusedException("the target has moved to "
                        + printable(parse(connection.dataBytes()).getOrDefault("TargetAddress", "another portal"))
                        + "; put that in the URL" + code);
            case 3 -> throw new IOException("the target is not ready" + code);
            default ->
                throw new RefusedException(switch (status) {
                            case 0x0201 -> "the CHAP user or secret is wrong or missing";
                            case 0x0202 -> "the target does not admit " + INITIATOR_NAME;
                            case 0x0203, 0x0204 -> "the portal has no such target";
                            default -> "the target refused the login";
                        }
                        + code);
        }
    }

    private static String printable(String fromTarget) {
        return fromTarget.replaceAll("[^ -~]", "?");
    }

    private static Map<String, String> parse(byte[] text) {
        Map<String, String> keys = new LinkedHashMap<>();
        for (String pair : new String(text, UTF_8).split("\0", -1)) {
            int equals = pair.indexOf('=');
            if (equals > 0) {
                keys.put(pair.substring(0, equals), pair.substring(equals + 1));
            }
        }
        return keys;
    }

    private static int length(Map<String, String> keys, String key, int standard) throws RefusedException {
        String value = keys.get(key);
        return value == null ? standard : number(key, value, LENGTH_MIN, LENGTH_MAX);
    }

    static int number(String key, String value, int min, int max) throws RefusedException {
        if (value.matches("\\d{1,9}|0[xX]\\p{XDigit}{1,8}")) {
            long number = value.matches("\\d+") ? Long.parseLong(value) : Long.decode(value);
            if (number >= min && number <= max) {
                return (int) number;
            }
        }
        throw new RefusedException("the target's " + key + " is not a number from " + min + " to " + max);
    }
}
