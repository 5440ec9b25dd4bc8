package io.stowage.ui.view;

import java.util.List;
import java.util.function.Function;

/** A part of a long list. {@code matching} counts all that the search found, and {@code offset} those before this part. */
public record Page<T>(List<T> items, int matching, int offset) {
    /** An offset past the end gives the last part, since a list may shrink under its reader. */
    static <S, T> Page<T> of(List<S> matching, Query query, Function<S, T> toRow) {
        int limit = query.limit();
        int offset = Math.min(query.offset(), Math.max(0, matching.size() - 1) / limit * limit);
        return new Page<>(matching.stream().skip(offset).limit(limit).map(toRow).toList(), matching.size(), offset);
    }
}
