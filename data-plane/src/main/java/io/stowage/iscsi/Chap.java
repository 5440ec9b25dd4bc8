package io.stowage.iscsi;

import static io.stowage.iscsi.LoginFailure.AUTHENTICATION;
import static io.stowage.iscsi.LoginFailure.failIf;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.stowage.protocol.LunIdentity;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** CHAP (RFC 7143, 12.1.3), mutual if the initiator asks, with SHA-256 for initiators that prefer it to MD5. */
final class Chap {
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final Map<String, String> ALGORITHMS = Map.of("5", "MD5", "7", "SHA-256");

    private final String user;
    private final String secret;
    private String algorithm = "";
    private byte[] challenge = {};
    private byte[] expected = {};
    private boolean passed;

    Chap(String user, String secret) {
        this.user = user;
        this.secret = secret;
    }

    static boolean owns(String key) {
        return key.startsWith("CHAP_");
    }

    boolean passed() {
        return passed;
    }

    void step(Map<String, String> keys, TextPairs reply) throws LoginFailure {
        if (expected.length == 0) {
            challenge(keys.getOrDefault("CHAP_A", ""), reply);
        } else {
            boolean right = MessageDigest.isEqual(expected, decode(keys.getOrDefault("CHAP_R", "")));
            failIf(!right || !user.equals(keys.get("CHAP_N")), AUTHENTICATION, "the CHAP name or secret is wrong");
            if (keys.containsKey("CHAP_C")) {
                proveTarget(keys, reply);
            }
            passed = true;
        }
    }

    private void proveTarget(Map<String, String> keys, TextPairs reply) throws LoginFailure {
        Integer id = Parameters.number(keys.getOrDefault("CHAP_I", ""), 0, 255);
        byte[] theirs = decode(keys.getOrDefault("CHAP_C", ""));
        if (id == null || theirs.length == 0 || Arrays.equals(theirs, challenge)) {
            throw new LoginFailure(AUTHENTICATION, "the initiator's CHAP challenge is not valid");
        }
        reply.add("CHAP_N", user);
        reply.add("CHAP_R", "0x" + HexFormat.of().formatHex(response(id, LunIdentity.targetSecret(secret), theirs)));
    }

    private byte[] response(int id, String key, byte[] to) throws LoginFailure {
        MessageDigest digest = newDigest();
        digest.update((byte) id);
        digest.update(key.getBytes(UTF_8));
        return digest.digest(to);
    }

    private MessageDigest newDigest() throws LoginFailure {
        try {
            return MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new LoginFailure(AUTHENTICATION, "the initiator offers neither MD5 nor SHA-256 for CHAP");
        }
    }

    private void challenge(String offers, TextPairs reply) throws LoginFailure {
        String number = Parameters.firstOf(offers, List.copyOf(ALGORITHMS.keySet()));
        algorithm = ALGORITHMS.getOrDefault(number, number);
        int id = RANDOM.nextInt(256);
        challenge = new byte[newDigest().getDigestLength()];
        RANDOM.nextBytes(challenge);
        expected = response(id, secret, challenge);
        reply.add("CHAP_A", number);
        reply.add("CHAP_I", id);
        reply.add("CHAP_C", "0x" + HexFormat.of().formatHex(challenge));
    }

    /** Empty if the value is neither hex nor base64. */
    private static byte[] decode(String value) {
        String prefix = value.substring(0, Math.min(2, value.length()));
        String digits = value.substring(prefix.length());
        try {
            return switch (prefix.toLowerCase(Locale.ROOT)) {
                case "0x" -> HexFormat.of().parseHex(digits.length() % 2 == 0 ? digits : "0" + digits);
                case "0b" -> Base64.getDecoder().decode(digits);
                default -> new byte[0];
            };
        } catch (IllegalArgumentException e) {
            return new byte[0];
        }
    }
}
