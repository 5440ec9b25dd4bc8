package io.stowage.csi.controller;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Encryption;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.Sizes;
import io.stowage.csi.FsType;
import io.stowage.csi.Refusal;
import io.stowage.csi.VolumeContext;
import io.stowage.csi.controller.ForeignParameters.Equal;
import io.stowage.csi.controller.ForeignParameters.Harmless;
import io.stowage.csi.controller.ForeignParameters.Refused;
import io.stowage.csi.controller.ForeignParameters.Verdict;
import io.stowage.resources.Event;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The parameters of a StorageClass and of a VolumeAttributesClass, checked. Names and words may be in any letter case.
 */
final class ClassParameters {
    private static final int REPLICAS_DEFAULT = 3;
    private static final List<String> CHANGEABLE = List.of(
            "replicas",
            "minReplicas",
            "iopsLimit",
            "bandwidthLimit",
            "rebuildLimit",
            "snapshotSpaceLimit",
            "locality",
            "parity",
            "hotBudget",
            "foldAfter");
    private static final List<String> FIXED =
            List.of("poolSelector", "replaceAfter", "scrubInterval", "trim", "encrypted", "fsType", "protocol");
    private static final List<String> ALL =
            Stream.concat(CHANGEABLE.stream(), FIXED.stream()).toList();

    private static final Pattern LABEL = Pattern.compile("\\s*([\\w./-]{1,317})\\s*=\\s*([\\w.-]{0,63})\\s*");

    private final ParameterReview storageReview = new ParameterReview("StorageClass");
    private final ParameterReview attributesReview = new ParameterReview("VolumeAttributesClass");
    private BlockVolumeSpec spec;
    private boolean trim = true;
    private boolean encrypted;

    private Optional<FsType> fsType = Optional.empty();

    private ClassParameters(BlockVolumeSpec spec) {
        this.spec = spec;
    }

    /**
     * Where both classes have a parameter, the VolumeAttributesClass decides.
     *
     * @throws Refusal naming every parameter that is wrong
     */
    static ClassParameters parse(Map<String, String> storageClass, Map<String, String> attributesClass) {
        ClassParameters parsed = new ClassParameters(BlockVolumeSpec.of(Sizes.VOLUME_BYTES_MIN, REPLICAS_DEFAULT));
        parsed.read(parsed.storageReview, ALL, storageClass, ForeignParameters::ofStorageClass);
        parsed.finishWith(attributesClass);
        return parsed;
    }

    /** What the class does not name stays as it is. */
    static BlockVolumeSpec change(BlockVolumeSpec spec, Map<String, String> attributesClass) {
        ClassParameters parsed = new ClassParameters(spec);
        parsed.finishWith(attributesClass);
        return parsed.spec;
    }

    /** Names the other drivers' parameters that were ignored, if there are any. */
    Optional<Event> event() {
        return storageReview.event();
    }

    VolumeContext volumeContext() {
        return new VolumeContext(trim, encrypted);
    }

    boolean encrypted() {
        return encrypted;
    }

    /** Each needs a pool of its own. */
    int nodes() {
        return spec.parityScheme().map(ParityScheme::shards).orElse(spec.replicas());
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
    boolean match(BlockVolume volume) {
        BlockVolumeSpec other = volume.getSpec();
        boolean inherited = other.source() != null
                && spec.parity().isEmpty()
                && !other.parity().isEmpty();
        return Encryption.of(volume) == encrypted
                && (inherited
                        || (other.replicas() == spec.replicas()
                                && other.parity().equals(spec.parity())
                                && other.minReplicas() == spec.minReplicas()))
                && other.iopsLimit() == spec.iopsLimit()
                && other.bytesPerSecondLimit() == spec.bytesPerSecondLimit()
                && other.poolSelector().equals(spec.poolSelector());
    }

    private void finishWith(Map<String, String> attributesClass) {
        read(
                attributesReview,
                CHANGEABLE,
                attributesClass,
                (name, value) -> new Equal(ForeignParameters.alias(name), value));
        problemOf(spec).ifPresent(attributesClass.isEmpty() ? storageReview::refuse : attributesReview::refuse);
        ParameterReview.check(storageReview, attributesReview);
    }

    private void read(
            ParameterReview review,
            List<String> known,
            Map<String, String> parameters,
            BiFunction<String, String, Verdict> judge) {
        Map<String, Parameter> seen = new HashMap<>();
        List<String> unknown = new ArrayList<>();

        ParameterReview.forDriver(parameters).forEach((name, written) -> {
            switch (judge.apply(name, written)) {
                case Harmless _ -> review.ignore(name);
                case Refused(String why) -> review.refuse("'" + name + "' " + why);
                case Equal(String ours, String value) ->
                    known.stream()
                            .filter(ours::equalsIgnoreCase)
                            .findFirst()
                            .ifPresentOrElse(
                                    canonicalName -> trySet(canonicalName, new Parameter(name, value), seen)
                                            .ifPresent(review::refuse),
                                    () -> unknown.add("'" + name + "'"));
            }
        });
        if (seen.containsKey("parity") && !seen.containsKey("replicas")) {
            spec = spec.parityScheme().map(spec::withParityScheme).orElse(spec);
        }
        if (!unknown.isEmpty()) {
            review.refuse(String.join(", ", unknown) + (unknown.size() == 1 ? " is" : " are") + " unknown; there are "
                    + String.join(", ", known));
        }
    }

    /** Returns what is wrong with the parameter, which then has no effect. */
    private Optional<String> trySet(String canonicalName, Parameter parameter, Map<String, Parameter> seen) {
        Parameter duplicate = seen.put(canonicalName, parameter);
        if (duplicate != null && !duplicate.value().equalsIgnoreCase(parameter.value())) {
            return Optional.of(duplicate.name() + " and " + parameter.name() + " mean the same but differ: keep one");
        }
        BlockVolumeSpec before = spec;
        try {
            set(canonicalName, parameter);
        } catch (Refusal e) {
            return Optional.of(e.reason());
        }
        // minReplicas and parity are checked last, when the number of replicas is known.
        Optional<String> problem = problemOf(spec.withMinReplicas(1).withParity(""));
        if (problem.isPresent()) {
            spec = before;
        }
        return problem;
    }

    private static Optional<String> problemOf(BlockVolumeSpec spec) {
        try {
            spec.validate();
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private void set(String canonicalName, Parameter parameter) {
        String lowerCase = parameter.value().toLowerCase(Locale.ROOT);
        switch (canonicalName) {
            case "replicas" -> spec = spec.withReplicas(parameter.number(1, BlockVolumeSpec.REPLICAS_MAX));
            case "parity" -> spec = spec.withParity(parameter.scheme().toString());
            case "hotBudget" -> spec = spec.withHotBudget(parameter.limit("a size, such as 2Gi"));
            case "foldAfter" -> spec = spec.withFoldAfter(lowerCase);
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
            case "trim" -> trim = parameter.flag();
            case "encrypted" -> encrypted = parameter.flag();
            case "fsType" -> fsType = Optional.of(FsType.parse(parameter.value()));
            case "protocol" -> {
                if (!lowerCase.equals("iscsi")) {
                    throw parameter.wrong("iscsi");
                }
            }
            default -> throw new IllegalStateException("nothing reads the parameter " + canonicalName);
        }
    }

    /** One parameter, under the name that the user gave it. */
    private record Parameter(String name, String value) {
        int number(int min, int max) {
            int number = value.matches("[0-9]{1,9}") ? Integer.parseInt(value) : -1;
            if (number < min || number > max) {
                throw wrong("a number from " + min + " to " + max);
            }
            return number;
        }

        boolean flag() {
            return switch (value.toLowerCase(Locale.ROOT)) {
                case "true" -> true;
                case "false" -> false;
                default -> throw wrong("true or false");
            };
        }

        ParityScheme scheme() {
            try {
                return ParityScheme.parse(value);
            } catch (IllegalArgumentException e) {
                throw Refusal.invalid(String.valueOf(e.getMessage()));
            }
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
            return Refusal.invalid(name + " must be " + expected + ", not '" + value + "'");
        }
    }
}
