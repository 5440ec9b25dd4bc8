package io.stowage.ui.view;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The parameters of a request. One that is missing is empty. */
public record Query(Map<String, String> parameters) {
    private static final int LIMIT_DEFAULT = 50;
    private static final int LIMIT_MAX = 1000;

    public static Query parse(@Nullable String raw) {
        Map<String, String> parameters = new HashMap<>();
        for (String pair : raw == null ? new String[0] : raw.split("&", -1)) {
            String[] parts = pair.split("=", 2);
            parameters.putIfAbsent(
                    parts[0],
                    parts.length == 1
                            ? ""
                            : UserError.checked(() -> URLDecoder.decode(parts[1], StandardCharsets.UTF_8)));
        }
        return new Query(parameters);
    }

    public String text(String name) {
        return parameters.getOrDefault(name, "");
    }

    int offset() {
        return number("offset", 0, 0, Integer.MAX_VALUE);
    }

    int limit() {
        return number("limit", LIMIT_DEFAULT, 1, LIMIT_MAX);
    }

    /** Tests whether a text holds every word of the search, in any case. */
    Predicate<String> search() {
        List<String> words =
                List.of(text("search").strip().toLowerCase(Locale.ROOT).split("\\s+", -1));
        return text -> words.stream().allMatch(text.toLowerCase(Locale.ROOT)::contains);
    }

    /** The order that {@code sort} names. A minus before the name reverses it. */
    <T> Comparator<T> order(Map<String, Comparator<T>> orders, String otherwise) {
        String sort = text("sort").isEmpty() ? otherwise : text("sort");
        Comparator<T> order = orders.get(sort.replaceFirst("^-", ""));
        if (order == null) {
            throw new UserError(
                    ErrorKind.INVALID,
                    "sort must be one of " + String.join(", ", new TreeSet<>(orders.keySet())) + ", not '" + sort
                            + "'");
        }
        return sort.startsWith("-") ? order.reversed() : order;
    }

    private int number(String name, int otherwise, int min, int max) {
        String text = text(name);
        if (text.isEmpty()) {
            return otherwise;
        }
        if (!text.matches("[0-9]{1,10}") || Long.parseLong(text) < min || Long.parseLong(text) > max) {
            throw new UserError(
                    ErrorKind.INVALID, name + " must be from " + min + " to " + max + ", not '" + text + "'");
        }
        return Integer.parseInt(text);
    }
}
