package io.stowage.csi.controller;

import io.stowage.csi.Refusal;
import io.stowage.resources.Event;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Gathers what is wrong or ignored in one class, so that its author learns all of it at once. */
final class ParameterReview {
    private static final String SIDECAR_PREFIX = "csi.storage.k8s.io/";

    private final String kind;
    private final List<String> problems = new ArrayList<>();
    private final List<String> ignored = new ArrayList<>();

    ParameterReview(String kind) {
        this.kind = kind;
    }

    /** By name, and without those that are the sidecars' business. */
    static SortedMap<String, String> forDriver(Map<String, String> parameters) {
        SortedMap<String, String> own = new TreeMap<>(parameters);
        own.keySet().removeIf(name -> name.startsWith(SIDECAR_PREFIX));
        own.replaceAll((_, value) -> value.strip());
        return own;
    }

    /** Reads the parameters of a class of snapshots or of groups, and returns whether they ask for a freeze. */
    boolean readSnapshotClass(Map<String, String> parameters) {
        Set<String> freeze = new HashSet<>();
        forDriver(parameters).forEach((name, value) -> {
            switch (ForeignParameters.ofSnapshotClass(name, value)) {
                case ForeignParameters.Equal equal -> {
                    if (freeze.add(equal.value()) && freeze.size() > 1) {
                        refuse("'" + name + "' contradicts another about freezing");
                    }
                }
                case ForeignParameters.Refused(String why) -> refuse("'" + name + "' " + why);
                case ForeignParameters.Harmless _ -> ignore(name);
            }
        });
        check(this);
        return freeze.contains("true");
    }

    /** The problem is a sentence that begins with the parameter's name. */
    void refuse(String problem) {
        problems.add(problem);
    }

    void ignore(String name) {
        ignored.add(name);
    }

    /** Throws one {@link Refusal} with the problems of all these classes, if they have any. */
    static void check(ParameterReview... reviews) {
        List<String> sentences = new ArrayList<>();
        for (ParameterReview review : reviews) {
            if (!review.problems.isEmpty()) {
                sentences.add("the " + review.kind + " parameter " + String.join("; ", review.problems));
            }
        }
        if (!sentences.isEmpty()) {
            throw Refusal.invalid(String.join("; ", sentences));
        }
    }

    Optional<Event> event() {
        return ignored.isEmpty()
                ? Optional.empty()
                : Optional.of(Event.normal(
                        "ParametersIgnored",
                        "these parameters of the " + kind + " are another driver's, and change nothing in Stowage: "
                                + String.join(", ", ignored)));
    }
}
