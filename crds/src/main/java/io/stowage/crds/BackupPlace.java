package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.Objects;

/** Where backups are kept. Text that is not set is empty, never null. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@ValidationRule(
        value = "!self.url.startsWith('s3://') || has(self.secretName) != has(self.credentialsFile)",
        message = "a bucket needs either secretName or credentialsFile")
@ValidationRule(
        value =
                "self.url.startsWith('s3://') || !(has(self.endpoint) || has(self.region) || has(self.secretName) || has(self.credentialsFile))",
        message = "a folder takes no endpoint, region or credentials")
@ValidationRule(
        value = "!has(self.keySecretName) || !has(self.keyFile)",
        message = "give keySecretName or keyFile, not both")
@ValidationRule(
        value =
                "!has(self.bandwidthLimit) || self.bandwidthLimit == '0' || !quantity(self.bandwidthLimit).isLessThan(quantity('64Ki'))",
        message = "bandwidthLimit must be 0, or at least 64Ki")
@Withers
public record BackupPlace(
        @JsonPropertyDescription("s3://BUCKET/PREFIX, or the absolute path of a folder that every agent sees.")
        @Required
        @Pattern(BackupPlace.URL)
        @Size(max = 512)
        String url,

        @JsonPropertyDescription("The S3 server, such as https://minio.example.com:9000. The default is Amazon's.")
        @Pattern(BackupPlace.ENDPOINT)
        @Size(max = 512)
        String endpoint,

        @JsonPropertyDescription("The bucket's region. The default is us-east-1.") @Pattern(BackupPlace.REGION)
        String region,

        @JsonPropertyDescription(
                "A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, listed in the chart's backup.secrets.")
        @Pattern(Names.DNS_PATTERN)
        @Size(min = 1, max = 253)
        String secretName,

        @JsonPropertyDescription(
                "For a local cluster: the absolute path of a file that sets AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
        @Pattern("^/")
        @Size(min = 1, max = 4096)
        String credentialsFile,

        @JsonPropertyDescription(
                "A Secret whose entry named key encrypts the backups, listed in the chart's backup.secrets.")
        @Pattern(Names.DNS_PATTERN)
        @Size(min = 1, max = 253)
        String keySecretName,

        @JsonPropertyDescription(
                "For a local cluster: the absolute path of a file with the key, as 64 hex digits or a passphrase.")
        @Pattern("^/")
        @Size(min = 1, max = 4096)
        String keyFile,

        @JsonPropertyDescription(
                "The most bytes that each node transfers in a second, such as 50Mi. Zero for no limit.")
        @Pattern(Sizes.PATTERN)
        @Size(max = 32)
        String bandwidthLimit)
        implements BackupPlaceBuilder.With {

    static final String URL =
            "^(s3://[a-z0-9][-.a-z0-9]{1,61}[a-z0-9](@[-_a-zA-Z0-9]{1,63})?(/[-_a-zA-Z0-9][-_.=a-zA-Z0-9]*)*/?|/.*)$";
    static final String ENDPOINT = "^(https?://)?([a-zA-Z0-9][-.a-zA-Z0-9]*|\\[[0-9a-fA-F:]+\\])(:[0-9]{1,5})?/?$";
    static final String REGION = "^[-_a-zA-Z0-9]{1,63}$";
    private static final int URL_LENGTH_MAX = 512;
    private static final long BANDWIDTH_LIMIT_MIN = 64 << 10;

    public BackupPlace {
        url = Objects.requireNonNullElse(url, "");
        endpoint = Objects.requireNonNullElse(endpoint, "");
        region = Objects.requireNonNullElse(region, "");
        secretName = Objects.requireNonNullElse(secretName, "");
        credentialsFile = Objects.requireNonNullElse(credentialsFile, "");
        keySecretName = Objects.requireNonNullElse(keySecretName, "");
        keyFile = Objects.requireNonNullElse(keyFile, "");
        bandwidthLimit = Objects.requireNonNullElse(bandwidthLimit, "");
    }

    /** The fields of version 0.1.0. */
    public BackupPlace(String url, String endpoint, String region, String secretName, String credentialsFile) {
        this(url, endpoint, region, secretName, credentialsFile, "", "", "");
    }

    /** The same place with a scheme in its endpoint, and with the region of {@code s3://BUCKET@REGION} in its own field. */
    public BackupPlace normalized() {
        if (!bucket()) {
            return this;
        }
        String regionInUrl = url.contains("@") ? url.replaceFirst(".*@([^/]*).*", "$1") : "";
        return withUrl(url.replaceFirst("@[^/]*", ""))
                .withRegion(region.isEmpty() ? regionInUrl : region)
                .withEndpoint(endpoint.isEmpty() || endpoint.contains("://") ? endpoint : "https://" + endpoint);
    }

    public boolean hasKey() {
        return !keySecretName.isEmpty() || !keyFile.isEmpty();
    }

    /** Zero for no limit. */
    public long bytesPerSecondLimit() {
        return bandwidthLimit.isEmpty() ? 0 : Sizes.parse(bandwidthLimit);
    }

    public boolean bucket() {
        return url.startsWith("s3://");
    }

    /** Throws an {@link IllegalArgumentException}. It quotes no address, since a wrong one may hold a password. */
    public void validate() {
        if (url.length() > URL_LENGTH_MAX || !url.matches(URL)) {
            throw new IllegalArgumentException(
                    "the place of backups must be s3://BUCKET/PREFIX, with a lower-case bucket and a prefix of letters, digits and -_.=/, or the absolute path of a folder");
        }
        validateKey();
        if (bytesPerSecondLimit() != 0 && bytesPerSecondLimit() < BANDWIDTH_LIMIT_MIN) {
            throw new IllegalArgumentException(
                    "the bandwidth limit must be 0, or at least 64Ki, not " + bandwidthLimit);
        }
        if (!bucket()) {
            if (!(endpoint + region + secretName + credentialsFile).isEmpty()) {
                throw new IllegalArgumentException(
                        "a folder takes no endpoint, region or credentials; a bucket is written s3://BUCKET");
            }
            return;
        }
        if (!endpoint.isEmpty() && !endpoint.matches(ENDPOINT)) {
            throw new IllegalArgumentException(
                    "the endpoint must be http://HOST:PORT or https://HOST:PORT, with no user or path");
        }
        if (!region.isEmpty() && !region.matches(REGION)) {
            throw new IllegalArgumentException("the region must be a name such as eu-west-1, not '" + region + "'");
        }
        if (secretName.isEmpty() == credentialsFile.isEmpty()) {
            throw new IllegalArgumentException("a bucket needs either a Secret or a credentials file");
        }
        if (secretName.isEmpty() ? !credentialsFile.startsWith("/") : !Names.validForResource(secretName)) {
            throw new IllegalArgumentException(
                    secretName.isEmpty()
                            ? "the credentials file needs an absolute path"
                            : "the name of the Secret is not valid");
        }
    }

    private void validateKey() {
        if (!keySecretName.isEmpty() && !keyFile.isEmpty()) {
            throw new IllegalArgumentException("give either a Secret or a file with the key");
        }
        if (!keyFile.isEmpty() && !keyFile.startsWith("/")) {
            throw new IllegalArgumentException("the key file needs an absolute path");
        }
        if (!keySecretName.isEmpty() && !Names.validForResource(keySecretName)) {
            throw new IllegalArgumentException("the name of the Secret with the key is not valid");
        }
    }
}
