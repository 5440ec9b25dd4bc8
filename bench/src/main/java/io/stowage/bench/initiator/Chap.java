package io.stowage.bench.initiator;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stowage.bench.initiator.LunUrl.Credentials;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One CHAP exchange (RFC 7143, 12.1.3), one-way or mutual, with MD5: the algorithm that every target has. */
final class Chap {
    static final String MD5 = "5";

    private final Credentials ours;
    private final @Nullable Credentials theirs;
    private final byte[] ourChallenge = new byte[16];
    private final int ourId;

    Chap(Credentials ours, @Nullable Credentials theirs) {
        this.ours = ours;
        this.theirs = theirs;
        var random = new SecureRandom();
        random.nextBytes(ourChallenge);
        ourId = random.nextInt(256);
    }

    /** The keys that answer the target's challenge, and challenge it in turn if it is to prove itself. */
    Map<String, String> answer(Map<String, String> challenge) throws RefusedException {
        int id = Login.number("CHAP_I", challenge.getOrDefault("CHAP_I", ""), 0, 255);
        Map<String, String> keys = new LinkedHashMap<>();
        keys.put("CHAP_N", ours.user());
        keys.put("CHAP_R", hex(response(id, ours, binary(challenge, "CHAP_C"))));
        if (theirs != null) {
            keys.put("CHAP_I", Integer.toString(ourId));
            keys.put("CHAP_C", hex(ourChallenge));
        }
        return keys;
    }

    void checkTarget(Map<String, String> reply) throws RefusedException {
        if (theirs != null
                && !(theirs.user().equals(reply.get("CHAP_N"))
                        && MessageDigest.isEqual(binary(reply, "CHAP_R"), response(ourId, theirs, ourChallenge)))) {
            throw new RefusedException("the target did not prove that it has target_user and target_password");
        }
    }

    private static byte[] response(int id, Credentials credentials, byte[] challenge) throws RefusedException {
        try {
            MessageDigest md5 = MessageDigest.getInstance("MD5");
            md5.update((byte) id);
            md5.update(credentials.secret().getBytes(UTF_8));
            return md5.digest(challenge);
        } catch (NoSuchAlgorithmException _) {
            throw new RefusedException("CHAP needs MD5, which this Java runtime lacks");
        }
    }

    private static String hex(byte[] bytes) {
        return "0x" + HexFormat.of().formatHex(bytes);
    }

    private static byte[] binary(Map<String, String> keys, String key) throws RefusedException {
        String value = keys.getOrDefault(key, "");
        try {
            if (value.matches("0[xX].+")) {
                return HexFormat.of().parseHex("0".repeat(value.length() % 2) + value.substring(2));
            }
            if (value.matches("0[bB].+")) {
                return Base64.getDecoder().decode(value.substring(2));
            }
        } catch (IllegalArgumentException _) {
            throw new RefusedException("the target's " + key + " is malformed");
        }
        throw new RefusedException("the target sent no usable " + key);
    }
}
