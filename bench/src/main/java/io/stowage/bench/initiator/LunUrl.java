package io.stowage.bench.initiator;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A LUN's address, as libiscsi writes it. Neither {@link #toString} nor an error of {@link #parse} shows a secret.
 *
 * @param initiatorChap what we prove to the target
 * @param targetChap what the target must prove to us
 */
public record LunUrl(
        String host,
        int port,
        String target,
        int lun,
        @Nullable Credentials initiatorChap,
        @Nullable Credentials targetChap,
        boolean headerDigest) {

    private static final String FORM = "iscsi://[USER%SECRET@]HOST[:PORT]/TARGET/LUN";
    private static final int DEFAULT_PORT = 3260;
    private static final int LUN_MAX = 0x3FFF;
    private static final int LENGTH_MAX = 1024;
    private static final Set<String> OPTIONS = Set.of("header_digest", "target_user", "target_password");
    private static final Pattern URL = Pattern.compile("iscsi://(?:(?<credentials>[^@]*)@)?"
            + "(?:\\[(?<ipv6>[0-9a-fA-F:.]+)]|(?<host>[\\w.-]+))(?::(?<port>\\d{1,5}))?"
            + "/(?<target>[^/?@\\s]+)/(?<lun>\\d{1,5})(?:\\?(?<options>.*))?");

    /** A CHAP name and its secret. */
    public record Credentials(String user, String secret) {
        @Override
        public String toString() {
            return user;
        }
    }

    /** Parses a URL; credentials that it lacks come from libiscsi's {@code LIBISCSI_CHAP_*} variables. */
    public static LunUrl parse(String text, Map<String, String> environment) {
        Matcher url = URL.matcher(text);
        if (text.length() > LENGTH_MAX || !url.matches()) {
            throw new IllegalArgumentException("the URL must look like " + FORM);
        }
        int port = url.group("port") == null ? DEFAULT_PORT : Integer.parseInt(url.group("port"));
        int lun = Integer.parseInt(url.group("lun"));
        if (port < 1 || port > 0xFFFF || lun > LUN_MAX) {
            throw new IllegalArgumentException("the URL's port must be 1 to 65535, and its LUN 0 to " + LUN_MAX);
        }
        String user = environment.get("LIBISCSI_CHAP_USERNAME");
        String secret = environment.get("LIBISCSI_CHAP_PASSWORD");
        String inUrl = url.group("credentials");
        if (inUrl != null) {
            String[] parts = inUrl.split(inUrl.contains("%") ? "%" : ":", 2);
            user = parts[0];
            secret = parts.length == 2 ? parts[1] : secret;
        }
        Map<String, String> options = options(url.group("options"));
        return new LunUrl(
                url.group("host") != null ? url.group("host") : url.group("ipv6"),
                port,
                targetName(url.group("target")),
                lun,
                credentials(user, secret),
                credentials(
                        options.getOrDefault("target_user", environment.get("LIBISCSI_CHAP_TARGET_USERNAME")),
                        options.getOrDefault("target_password", environment.get("LIBISCSI_CHAP_TARGET_PASSWORD"))),
                wantsDigest(options.getOrDefault("header_digest", "none")));
    }

    private static Map<String, String> options(@Nullable String query) {
        Map<String, String> options = new HashMap<>();
        for (String option : query == null || query.isEmpty() ? new String[0] : query.split("&", -1)) {
            String[] parts = option.split("=", 2);
            if (parts.length != 2 || !OPTIONS.contains(parts[0])) {
                throw new IllegalArgumentException(
                        "the URL's options may be header_digest, target_user and target_password, each with a value");
            }
            options.put(parts[0], parts[1]);
        }
        return options;
    }

    private static String targetName(String encoded) {
        String name;
        try {
            name = URLDecoder.decode(encoded.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException _) {
            throw new IllegalArgumentException("the URL's target name has a malformed percent escape");
        }
        if (name.chars().anyMatch(Character::isISOControl)) {
            throw new IllegalArgumentException("the URL's target name has a control character");
        }
        return name;
    }

    private static boolean wantsDigest(String value) {
        return switch (value) {
            case "crc32c" -> true;
            case "none" -> false;
            default -> throw new IllegalArgumentException("header_digest must be crc32c or none");
        };
    }

    private static @Nullable Credentials credentials(@Nullable String user, @Nullable String secret) {
        if (user == null || user.isEmpty()) {
            return null;
        }
        if (secret == null || secret.isEmpty()) {
            throw new IllegalArgumentException(
                    "a CHAP user needs a secret: put it in the URL, after the user and a percent sign, or set LIBISCSI_CHAP_PASSWORD");
        }
        return new Credentials(user, secret);
    }

    /** The URL without its credentials. */
    @Override
    public String toString() {
        return "iscsi://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + port + "/" + target + "/" + lun;
    }
}
