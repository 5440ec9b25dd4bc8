package io.stowage.csi.controller;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Sizes;
import io.stowage.csi.FsType;
import io.stowage.csi.Refusal;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The parameters of a StorageClass and of a VolumeAttributesClass, checked. Names and words may be in any letter case.
 */
final class ClassParameters {
    private static final int REPLICAS_DEFAULT = 3;
    private static final String SIDECAR_PREFIX = "csi.storage.k8s.io/";
    private static final List<String> CHANGEABLE = List.of(
            "replicas", "minReplicas", "iopsLimit", "bandwidthLimit", "rebuildLimit", "snapshotSpaceLimit", "locality");
    private static final List<String> FIXED =
            List.of("poolSelector", "replaceAfter", "scrubInterval", "fsType", "protocol");
    private static final List<String> ALL =
            Stream.concat(CHANGEABLE.stream(), FIXED.stream()).toList();
    private static final String STORAGE_CLASS = "StorageClass";
    private static final String ATTRIBUTES_CLASS = "VolumeAttributesClass";
    /** What other drivers call the same things, so that their classes carry over. */
    private static final Map<String, String> ALIASES = Map.of(
            "repl", "replicas", "replicacount", "replicas", "numberofreplicas", "replicas", "datalocality", "locality");

    private static final Pattern LABEL = Pattern.compile("\\s*([\\w./-]{1,317})\\s*=\\s*([\\w.-]{0,63})\\s*");

    private BlockVolumeSpec spec;
    private Optional<FsType> fsType = Optional.empty();

    private ClassParameters(BlockVolumeSpec spec) {
        this.spec = spec;
    }

    /**
     * Where both classes have a parameter, the VolumeAttributesClass decides.
     *
     * @throws Refusal naming the first parameter that is wrong
     */
    static ClassParameters parse(Map<String, String> storageClass, Map<String, String> attributesClass) {
        ClassParameters parsed = new ClassParameters(BlockVolumeSpec.of(Sizes.VOLUME_BYTES_MIN, REPLICAS_DEFAULT));
        parsed.read(STORAGE_CLASS, ALL, storageClass);
        parsed.read(ATTRIBUTES_CLASS, CHANGEABLE, attributesClass);
        parsed.validate();
        return parsed;
    }

    /** What the class does not name stays as it is. */
    static BlockVolumeSpec change(BlockVolumeSpec spec, Map<String, String> attributesClass) {
        ClassParameters parsed = new ClassParameters(spec);
        parsed.read(ATTRIBUTES_CLASS, CHANGEABLE, attributesClass);
        parsed.validate();
        return parsed.spec;
    }

    static boolean addedBySidecar(String name) {
        return name.startsWith(SIDECAR_PREFIX);
    }

    int replicas() {
        return spec.replicas();
    }

    Map<String, String> poolSelector() {
        return spec.poolSelector();
    }

    Optional<FsType> fsType() {
        return fsType;
    }

    BlockVolumeSpec spec(long sizeBytes) {
        return spec.withSizeBytes(sizeBytes);
    }

    /** Whether these parameters could have made that volume. */
    boolean match(BlockVolumeSpec other) {
        return other.replicas() == spec.replicas()
                && other.minReplicas() == spec.minReplicas()
                && other.iopsLimit() == spec.iopsLimit()
                && other.bytesPerSecondLimit() == spec.bytesPerSecondLimit()
                && other.poolSelector().equals(spec.poolSelector());
    }

    private void read(String kind, List<String> known, Map<String, String> parameters) {
        Map<String, Parameter> seen = new HashMap<>();
        for (Map.Entry<String, String> entry : new TreeMap<>(parameters).entrySet()) {
            Parameter parameter =
                    new Parameter(kind, entry.getKey(), entry.getValue().strip());
            if (addedBySidecar(parameter.name())) {
                continue;
            }
            String canonicalName = parameter.canonicalName(known);
            Parameter duplicate = seen.put(canonicalName, parameter);
            if (duplicate != null && !duplicate.value().equalsIgnoreCase(parameter.value())) {
                throw Refusal.invalid("the " + kind + " parameters " + duplicate.name() + " and " + parameter.name()
                        + " mean the same but differ; keep one");
            }
            set(canonicalName, parameter);
        }
    }

    private void validate() {
        try {
            spec.validate();
        } catch (IllegalArgumentException e) {
            throw Refusal.invalid("the parameter " + e.getMessage());
        }
    }

    private void set(String canonicalName, Parameter parameter) {
        String lowerCase = parameter.value().toLowerCase(Locale.ROOT);
        switch (canonicalName) {
            case "replicas" -> spec = spec.withReplicas(parameter.number(1, BlockVolumeSpec.REPLICAS_MAX));
            case "minReplicas" -> spec = spec.withMinReplicas(parameter.number(1, BlockVolumeSpec.REPLICAS_MAX));
            case "iopsLimit" -> spec = spec.withIopsLimit(parameter.number(0, BlockVolumeSpec.IOPS_LIMIT_MAX));
            case "rebuildLimit" -> spec = spec.withRebuildLimit(parameter.bytesPerSecond());
            case "bandwidthLimit" -> spec = spec.withBandwidthLimit(parameter.bytesPerSecond());
            case "snapshotSpaceLimit" ->
                spec = spec.withSnapshotSpaceLimit(parameter.limit("a size, such as 10Gi or 500M"));
            case "locality" ->
                spec = spec.withLocality(
                        switch (lowerCase) {
                            case "true", "best-effort" -> true;
                            case "false", "disabled" -> false;
                            default -> throw parameter.wrong("true or false");
                        });
            case "poolSelector" -> spec = spec.withPoolSelector(parameter.labels());
            case "replaceAfter" -> spec = spec.withReplaceAfter(lowerCase);
            case "scrubInterval" -> spec = spec.withScrubInterval(lowerCase);
            case "fsType" -> fsType = Optional.of(FsType.parse(parameter.value()));
            case "protocol" -> {
                if (!lowerCase.equals("iscsi")) {
                    throw parameter.wrong("iscsi");
                }
            }
            default -> throw new IllegalStateException("nothing reads the parameter " + canonicalName);
        }
    }

    /** One parameter, as the user wrote it. The kind is that of its class. */
    private record Parameter(String kind, String name, String value) {
        String canonicalName(List<String> known) {
            String plain = ALIASES.getOrDefault(name.toLowerCase(Locale.ROOT), name);
            return known.stream()
                    .filter(plain::equalsIgnoreCase)
                    .findFirst()
                    .orElseThrow(() -> Refusal.invalid("the " + kind + " parameter '" + name
                            + "' is unknown; there are " + String.join(", ", known)));
        }

        int number(int min, int max) {
            int number = value.matches("[0-9]{1,9}") ? Integer.parseInt(value) : -1;
            if (number < min || number > max) {
                throw wrong("a number from " + min + " to " + max);
            }
            return number;
        }

        String bytesPerSecond() {
            return limit("bytes per second, such as 100Mi or 1G");
        }

        /** A size, or empty for no limit. */
        String limit(String expected) {
            try {
                return Sizes.parse(value) == 0 ? "" : value;
            } catch (IllegalArgumentException _) {
                throw wrong(expected);
            }
        }

        Map<String, String> labels() {
            Map<String, String> labels = new HashMap<>();
            for (String pair : value.isEmpty() ? new String[0] : value.split(",", -1)) {
                Matcher label = LABEL.matcher(pair);
                if (!label.matches() || labels.put(label.group(1), label.group(2)) != null) {
                    throw wrong("a list of different labels, such as disk=ssd,rack=a");
                }
            }
            return labels;
        }

        Refusal wrong(String expected) {
            return Refusal.invalid(
                    "the " + kind + " parameter " + name + " must be " + expected + ", not '" + value + "'");
        }
    }
}
