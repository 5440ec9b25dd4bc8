package io.stowage.backup.objects;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The keys to a bucket, and how to reach it. No message from here holds any part of a key. */
public final class Credentials {
    /** The settings. The names are those of Amazon's tools where they have one, and else Longhorn's. */
    public enum Name {
        AWS_ACCESS_KEY_ID,
        AWS_SECRET_ACCESS_KEY,
        AWS_SESSION_TOKEN,
        AWS_ROLE_ARN,
        AWS_WEB_IDENTITY_TOKEN_FILE,
        AWS_ENDPOINT_URL_STS,
        AWS_CA_BUNDLE,
        VIRTUAL_HOSTED_STYLE,
        HTTPS_PROXY,
        HTTP_PROXY,
        NO_PROXY
    }

    /** The entries of a Secret that hold the certificates of authorities. */
    private static final List<String> AUTHORITY_ENTRIES = List.of("ca.crt", "AWS_CERT");

    /** Every entry of a Secret that is read. */
    public static final List<String> ENTRIES = Stream.concat(
                    Arrays.stream(Name.values()).map(Name::name), AUTHORITY_ENTRIES.stream())
            .toList();

    private static final Pattern SETTING =
            Pattern.compile("(?:export\\s+)?(\\w+)\\s*=\\s*(?:\"([^\"]*)\"|'([^']*)'|(.*?))(?:\\s+#.*)?");
    private static final Pattern PRINTABLE = Pattern.compile("[^\\p{Cntrl}]*");

    private final Map<String, String> values;
    private final String origin;
    private final Path directory;

    private Credentials(Map<String, String> values, String origin, Path directory) {
        this.values = values;
        this.origin = origin;
        this.directory = directory;
    }

    /** Reads a mounted Secret, which has a file for each entry, or one file of NAME=VALUE lines. */
    public static Credentials read(Path path) throws IOException {
        if (Files.isDirectory(path)) {
            return checked(SecretFiles.readDirectory(path, ENTRIES), path.toString(), path);
        }
        if (!Files.isRegularFile(path)) {
            throw new IOException("there are no credentials at " + path);
        }
        return checked(parse(SecretFiles.read(path), path.toString()), path.toString(), path.resolveSibling(""));
    }

    public static Credentials of(Map<String, String> values, String origin) throws IOException {
        return checked(values, origin, Path.of(""));
    }

    public static Map<String, String> parse(String text, String origin) throws IOException {
        Map<String, String> values = new HashMap<>();
        for (String line : text.lines().toList()) {
            Matcher setting = SETTING.matcher(line.strip());
            String name = setting.matches() ? setting.group(1).toUpperCase(Locale.ROOT) : "";
            if (!ENTRIES.contains(name)) {
                continue;
            }
            String value = Stream.of(setting.group(2), setting.group(3), setting.group(4))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse("");
            if (!value.equals(values.computeIfAbsent(name, _ -> value))) {
                throw new IOException(origin + " sets " + name + " twice; keep one profile in it");
            }
        }
        return values;
    }

    private static Credentials checked(Map<String, String> values, String origin, Path directory) throws IOException {
        Credentials credentials = new Credentials(values, origin, directory);
        for (Name name : Name.values()) {
            if (!PRINTABLE.matcher(credentials.get(name)).matches()) {
                throw credentials.invalid(name, "must be one line");
            }
        }
        for (Name name : credentials.usesWorkloadIdentity()
                ? List.of(Name.AWS_ROLE_ARN)
                : List.of(Name.AWS_ACCESS_KEY_ID, Name.AWS_SECRET_ACCESS_KEY)) {
            if (credentials.get(name).isEmpty()) {
                throw new IOException(origin + " has no " + name);
            }
        }
        return credentials;
    }

    /** Empty if it is not set. */
    public String get(Name name) {
        return values.getOrDefault(name.name(), "").strip();
    }

    boolean usesWorkloadIdentity() {
        return get(Name.AWS_ACCESS_KEY_ID).isEmpty()
                && !(get(Name.AWS_ROLE_ARN) + get(Name.AWS_WEB_IDENTITY_TOKEN_FILE)).isEmpty();
    }

    /** A relative path starts beside the credentials. */
    Path file(Name name, String ifUnset) throws IOException {
        Path file = directory.resolve(get(name).isEmpty() ? ifUnset : get(name));
        if (!Files.isRegularFile(file)) {
            throw invalid(name, "needs the file " + file + ", which is not there");
        }
        return file;
    }

    /** The authorities to trust instead of the public ones, in PEM. Empty if none is named. */
    String authorities() throws IOException {
        String bundle = get(Name.AWS_CA_BUNDLE);
        StringJoiner all = new StringJoiner("\n");
        AUTHORITY_ENTRIES.forEach(entry -> all.add(values.getOrDefault(entry, "")));
        if (!bundle.isEmpty()) {
            // The command gets a Secret's entries, and not the files that an agent sees.
            all.add(values.containsKey(bundle) ? values.get(bundle) : SecretFiles.read(file(Name.AWS_CA_BUNDLE, "")));
        }
        return all.toString().strip();
    }

    IOException invalid(Name name, String why) {
        return new IOException(name + " in " + origin + " " + why);
    }

    String origin() {
        return origin;
    }

    @Override
    public String toString() {
        return "Credentials[hidden]";
    }
}
