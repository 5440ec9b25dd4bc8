package io.stowage.cli.output;

import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.stowage.admin.text.Json;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import picocli.CommandLine.Option;

/** The {@code -o} option, as a mixin. */
public final class OutputOption {
    private enum OutputFormat {
        TABLE,
        JSON,
        YAML;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FORMAT",
            description = "One of: ${COMPLETION-CANDIDATES}. Default: table.")
    private OutputFormat format = OutputFormat.TABLE;

    public boolean isTable() {
        return format == OutputFormat.TABLE;
    }

    /** Prints the value (a resource, record, map or list) for programs, or else the text for people. */
    public void print(PrintWriter out, Object value, Supplier<Object> text) {
        out.print(
                switch (format) {
                    case TABLE -> text.get().toString();
                    case JSON -> Json.pretty(value) + "\n";
                    case YAML -> new KubernetesSerialization().asYaml(value);
                });
        out.flush();
    }

    /** Wraps resources as {@code kubectl get -o json} does. */
    public static Object listOf(List<?> items) {
        Map<String, Object> list = new LinkedHashMap<>();
        list.put("apiVersion", "v1");
        list.put("kind", "List");
        list.put("items", items);
        return list;
    }
}
