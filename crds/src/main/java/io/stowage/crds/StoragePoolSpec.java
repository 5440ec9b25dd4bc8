package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.Objects;

/** Where a pool is, and how it may be used. Begin with {@link #file} or {@link #device}. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@ValidationRule(value = "self.node == oldSelf.node", message = "node cannot be changed")
@Withers
public record StoragePoolSpec(
        @JsonPropertyDescription("The node that has the disk or file.") @Required @Size(min = 1, max = 253)
        String node,

        @JsonPropertyDescription("The absolute path of a block device, best under /dev/disk/by-id, or of a file.")
        @Required
        @Pattern("^/.+")
        @Size(max = 4096)
        String path,

        @JsonPropertyDescription(
                "For a file: its size, such as 100Gi. Raise it to grow the pool. Without it, the path must exist.")
        @Pattern(Sizes.PATTERN)
        @Size(max = 32)
        String size,

        @JsonPropertyDescription("Format over foreign content. It counts only until the pool is first ready.")
        boolean wipe,

        @JsonPropertyDescription(
                "How much of the capacity may be promised to replicas. Above 100, writes pause when the pool "
                        + "fills.")
        @Default("100")
        @Min(100)
        @Max(10000)
        int overcommitPercent,

        @JsonPropertyDescription("The pool gets no new replicas.")
        boolean cordoned,

        @JsonPropertyDescription(
                "Its replicas move to other pools, each leaving only after its replacement is in sync.")
        boolean drain,

        @JsonPropertyDescription("Give up its data for good: its replicas are replaced, and nothing waits for it.")
        boolean forget,

        @JsonPropertyDescription(
                "The disk does not outlast its node's maintenance, so it is drained while the node is cordoned.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean ephemeral)
        implements StoragePoolSpecBuilder.With {

    public StoragePoolSpec {
        node = Objects.requireNonNullElse(node, "");
        path = Objects.requireNonNullElse(path, "");
        size = Objects.requireNonNullElse(size, "");
        overcommitPercent = overcommitPercent == 0 ? 100 : overcommitPercent;
    }

    public static StoragePoolSpec file(String node, String path, long sizeBytes) {
        return new StoragePoolSpec(node, path, Sizes.format(sizeBytes), false, 100, false, false, false, false);
    }

    public static StoragePoolSpec device(String node, String path) {
        return new StoragePoolSpec(node, path, "", false, 100, false, false, false, false);
    }

    /** Zero when the path must exist. */
    public long fileSizeBytes() {
        return size.isEmpty() ? 0 : Sizes.parse(size);
    }

    /** Throws an {@link IllegalArgumentException} that names the first invalid field. */
    public void validate() {
        Names.checkNode(node);
        if (!path.startsWith("/") || path.length() < 2) {
            throw new IllegalArgumentException("path must be absolute, not '" + path + "'");
        }
        if (!size.isEmpty()) {
            Sizes.parse(size);
        }
        if (overcommitPercent < 100 || overcommitPercent > 10_000) {
            throw new IllegalArgumentException("overcommitPercent must be from 100 to 10000, not " + overcommitPercent);
        }
    }
}
