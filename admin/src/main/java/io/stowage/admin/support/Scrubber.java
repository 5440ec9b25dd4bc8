package io.stowage.admin.support;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes secrets out of free text, which no list of allowed fields can cover. Thread-safe. */
final class Scrubber {
    static final String REMOVED = "(removed)";

    /** A shorter value, such as "true" or "stowage", would match all over the text. */
    private static final int VALUE_CHARS_MIN = 8;

    private static final Pattern URL_PASSWORD = Pattern.compile("://[^\\s:/@]*:(\\S+)@");
    private static final String BASE64 = "[A-Za-z0-9+/=]";

    /** The name of a setting, and what parts it from its value. Quotes may be escaped, as in a JSON log. */
    private static final String ASSIGNED = "\\\\?[\"']?[ \\t]{0,8}[=:][ \\t]{0,8}";

    private static final String QUOTED = "\\\\\".*?\\\\\"|\"(?:[^\"\\\\]++|\\\\.){0,512}+\"|'[^']*+'";

    /** These span lines. The second finds a key whose beginning was cut off with the older part of a log. */
    private static final List<Rule> PRIVATE_KEYS = List.of(
            Rule.of(
                    "private",
                    "()-----BEGIN[A-Z ]* PRIVATE KEY-----(?:[\\s\\S]{0,16384}?-----END[A-Z ]*-----|[\\w+/=\\s\\\\]*+)"),
            Rule.of("private", "(?m)()(?:^" + BASE64 + "{1,76}\\R){1,256}-----END[A-Z ]* PRIVATE KEY-----"));

    private static final List<Rule> IN_A_LINE = List.of(
            // A JVM echoes JAVA_TOOL_OPTIONS and its like.
            Rule.of("picked", "(Picked up \\w+: ).*"),
            // A URL's user and password, which in a LUN's URL is the CHAP secret. A region or a digest is none.
            Rule.of("@", "(://)(?!(?<=s3://)[-.a-z0-9]+@[-\\w]+(?:/|$|\\s))[^\\s\"]{1,512}(?=@(?!sha256:))"),
            // The same for a proxy's address without a scheme.
            Rule.of("@", "(?<![-\\w.%])([-\\w.%]{1,64}:)(?!//)[^\\s\"]{1,256}(?=@(?!sha256:)[\\w\\[])"),
            // A query may hold a signature, or the target's CHAP secret.
            Rule.of("?", "(://[^\\s\"?]{0,2048}+\\?)[^\\s\"]+"),
            // Stowage's own messages have two of these words before a colon and an explanation.
            Rule.of(
                    "passphrase crypto_key",
                    "(?i)(?<!wrong )((?:passphrase|previousPassphrase[-.\\w]{1,64}|crypto_key_value)" + ASSIGNED
                            + ")(?:" + QUOTED + "|.+)"),
            Rule.of("authorization", "(?i)(authorization" + ASSIGNED + ")(?:" + QUOTED + "|.+)"),
            Rule.of(
                    "passw secret token key credential signature",
                    "(?i)(?<!agent's )((?:password(?:_in)?|passwd|secret|token|credential|signature|key-data"
                            + "|(?:access|api|private|secret|previous)[-_]?key(?:[-_]?id)?)" + ASSIGNED + ")(?:"
                            + QUOTED
                            + "|\\S+)"),
            Rule.of("key", "(?i)(key" + ASSIGNED + "\\\\?[\"']?)[0-9a-f]{32,}"),
            Rule.of("bearer", "(?i)(bearer )[-\\w.~+/=]{16,}"),
            // A service account's token, an access key of Amazon's, and PEM in base64, as a kubeconfig has it.
            Rule.of("eyj", "()\\beyJ[-\\w]{8,}+\\.[-\\w]{8,}+\\.[-\\w]*"),
            Rule.of("akia asia", "()\\bA[KS]IA[A-Z0-9]{16}\\b"),
            Rule.of("ls0tls1crudjti", "()LS0tLS1CRUdJTi" + BASE64 + "*"));

    /** The longest first, so that a value which holds another goes whole. */
    private final Set<String> values = new ConcurrentSkipListSet<>(
            Comparator.comparingInt(String::length).reversed().thenComparing(Comparator.naturalOrder()));

    /**
     * Replaces a match, but for its first group.
     *
     * @param hints one of these is in the lower case of any text that matches. They spare most lines the slow pattern
     */
    private record Rule(List<String> hints, Pattern pattern) {
        static Rule of(String hints, String pattern) {
            return new Rule(List.of(hints.split(" ")), Pattern.compile(pattern));
        }

        boolean mayMatch(String lowerCase) {
            for (String hint : hints) {
                if (lowerCase.contains(hint)) {
                    return true;
                }
            }
            return false;
        }
    }

    /** From now on, each line of this value is removed wherever it occurs, and so is the password of a URL in it. */
    void learn(@Nullable String value) {
        if (value != null) {
            Stream.concat(value.lines(), URL_PASSWORD.matcher(value).results().map(match -> match.group(1)))
                    .map(String::strip)
                    .filter(part -> part.length() >= VALUE_CHARS_MIN)
                    .forEach(values::add);
        }
    }

    String scrub(String text) {
        String rest = text.contains("PRIVATE KEY") ? apply(PRIVATE_KEYS, text) : text;
        for (String value : values) {
            rest = rest.replace(value, REMOVED);
        }
        if (rest.indexOf('\n') < 0) {
            return apply(IN_A_LINE, rest);
        }
        StringJoiner lines = new StringJoiner("\n");
        for (String line : rest.split("\n", -1)) {
            lines.add(apply(IN_A_LINE, line));
        }
        return lines.toString();
    }

    /** Scrubs each string by itself, so that the result is still JSON. */
    JsonNode scrub(JsonNode node) {
        if (node.isObject()) {
            ObjectNode copy = JsonNodeFactory.instance.objectNode();
            node.properties().forEach(field -> copy.set(field.getKey(), scrub(field.getValue())));
            return copy;
        }
        if (node.isArray()) {
            ArrayNode copy = JsonNodeFactory.instance.arrayNode();
            node.forEach(item -> copy.add(scrub(item)));
            return copy;
        }
        return node.isTextual() ? TextNode.valueOf(scrub(node.asText())) : node;
    }

    private static String apply(List<Rule> rules, String text) {
        String lowerCase = text.toLowerCase(Locale.ROOT);
        String result = text;
        for (Rule rule : rules) {
            if (rule.mayMatch(lowerCase)) {
                result = rule.pattern().matcher(result).replaceAll("$1" + REMOVED);
            }
        }
        return result;
    }
}
