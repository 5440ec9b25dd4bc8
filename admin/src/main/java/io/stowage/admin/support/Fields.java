package io.stowage.admin.support;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The fields to keep of a JSON object, or of each object in an array, with a filter for each. Immutable. */
record Fields(Map<String, UnaryOperator<JsonNode>> filters) implements UnaryOperator<JsonNode> {
    static final JsonNode REMOVED = TextNode.valueOf(Scrubber.REMOVED);

    /** Keeps these fields whole. White space parts the names. */
    static Fields keep(String names) {
        return new Fields(Map.of()).with(names, UnaryOperator.identity());
    }

    /** Also keeps these fields, as far as the filter does. */
    Fields with(String names, UnaryOperator<JsonNode> filter) {
        Map<String, UnaryOperator<JsonNode>> more = new HashMap<>(filters);
        words(names).forEach(name -> more.put(name, filter));
        return new Fields(Map.copyOf(more));
    }

    /** For a map such as annotations: keeps every key, and the values of the keys that match. */
    static UnaryOperator<JsonNode> valuesOf(String keys) {
        Pattern allowed = Pattern.compile(keys, Pattern.COMMENTS);
        return map -> {
            ObjectNode copy = JsonNodeFactory.instance.objectNode();
            map.properties()
                    .forEach(entry -> copy.set(
                            entry.getKey(), allowed.matcher(entry.getKey()).matches() ? entry.getValue() : REMOVED));
            return copy;
        };
    }

    /** Applies the filter to each item of an array. */
    static UnaryOperator<JsonNode> each(UnaryOperator<JsonNode> filter) {
        return array -> {
            ArrayNode copy = JsonNodeFactory.instance.arrayNode();
            array.forEach(item -> copy.add(filter.apply(item)));
            return copy;
        };
    }

    static Set<String> words(String text) {
        return Pattern.compile("\\s+")
                .splitAsStream(text)
                .filter(word -> !word.isEmpty())
                .collect(Collectors.toSet());
    }

    @Override
    public JsonNode apply(JsonNode node) {
        if (node.isArray()) {
            return each(this).apply(node);
        }
        ObjectNode copy = JsonNodeFactory.instance.objectNode();
        for (Map.Entry<String, JsonNode> field : node.properties()) {
            UnaryOperator<JsonNode> filter = filters.get(field.getKey());
            if (filter != null && !field.getValue().isNull()) {
                copy.set(field.getKey(), filter.apply(field.getValue()));
            }
        }
        return copy;
    }
}
