package io.stowage.csi;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.grpc.Status;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Part of a list. A token names the last entry of its page, so entries that come and go shift no others. */
public record Page<T extends HasMetadata>(List<T> entries, String nextToken) {
    private static final String TOKEN_PREFIX = "after:";

    /** Leaves out what is being deleted. Zero for {@code entriesMax} takes all the rest. */
    public static <T extends HasMetadata> Page<T> of(Stream<T> all, String token, int entriesMax) {
        if (entriesMax < 0) {
            throw Refusal.invalid("max_entries cannot be negative");
        }
        if (!token.isEmpty() && !token.startsWith(TOKEN_PREFIX)) {
            throw new Refusal(Status.Code.ABORTED, "the starting token is not one of this driver's");
        }
        String after = token.isEmpty() ? "" : token.substring(TOKEN_PREFIX.length());
        List<T> rest = all.filter(
                        entry -> !entry.isMarkedForDeletion() && name(entry).compareTo(after) > 0)
                .sorted(Comparator.comparing(Page::name))
                .toList();
        return entriesMax == 0 || entriesMax >= rest.size()
                ? new Page<>(rest, "")
                : new Page<>(rest.subList(0, entriesMax), TOKEN_PREFIX + name(rest.get(entriesMax - 1)));
    }

    private static String name(HasMetadata entry) {
        return entry.getMetadata().getName();
    }
}
