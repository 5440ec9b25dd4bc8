package io.stowage.ui.view;

import io.stowage.admin.Labels;
import io.stowage.admin.diagnostics.Problem;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.VolumeSelector;
import io.stowage.ui.live.Picture;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** One backup policy. {@code selector} has a line for each part that is set. {@code keep} is 0 for no limit. */
public record PolicyDetail(
        PolicyRow policy,
        List<String> selector,
        int keep,
        String keepFor,
        String verifySchedule,
        List<Problem> problems,
        Page<CopyRow> copies) {

    public static PolicyDetail of(Picture picture, String name, Query query) {
        BackupPolicy policy = picture.policy(name);
        BackupPolicySpec spec = policy.getSpec();
        VolumeSelector selector = spec.selector();
        List<String> parts = Stream.of(
                        part("Volumes", String.join(", ", selector.volumes())),
                        part("Namespaces", String.join(", ", selector.namespaces())),
                        part("Claims", String.join(", ", selector.claims())),
                        part("Labels", Labels.format(selector.matchLabels())))
                .flatMap(Optional::stream)
                .toList();
        return new PolicyDetail(
                PolicyRow.of(policy),
                parts,
                spec.retention().backupsKept(),
                spec.retention().age(),
                spec.verifySchedule(),
                picture.problemsOf("backuppolicy/" + name),
                Page.of(policy.status().volumes(), query, copies -> CopyRow.of(copies, picture)));
    }

    private static Optional<String> part(String title, String values) {
        return values.isEmpty() ? Optional.empty() : Optional.of(title + ": " + values);
    }
}
