package io.stowage.admin.diagnostics;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.admin.Claims;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.Resources;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Finds claims and VolumeSnapshots whose data is gone. Kubernetes goes on showing them as Bound and ready. */
public final class LostData {
    private LostData() {}

    public static List<Problem> find(ResourceStore store, Claims claims) {
        List<Problem> problems = new ArrayList<>();
        for (Claims.Use use : claims.ofVolumes(goneFrom(store.volumes()))) {
            problems.add(new Problem(
                    Problem.Severity.CRITICAL,
                    "claim/" + use.user(),
                    "its volume " + use.handle() + " is gone",
                    "if only the resource was lost, run 'stowage recover'; otherwise delete the claim, and make it"
                            + " again from a snapshot or with 'stowage backup restore --claim'"));
        }
        for (Claims.Use use : claims.ofSnapshots(goneFrom(store.snapshots()))) {
            problems.add(new Problem(
                    Problem.Severity.WARNING,
                    "volumesnapshot/" + use.user(),
                    "its snapshot " + use.handle() + " is gone",
                    "if only the resource was lost, run 'stowage recover'; otherwise delete the VolumeSnapshot"));
        }
        return problems;
    }

    /**
     * Tests whether a resource is gone. A name missing from the list is looked up again, in case it was created since.
     */
    private static <T extends HasMetadata> Predicate<String> goneFrom(Resources<T> resources) {
        Set<String> listed = resources.list().stream()
                .filter(resource -> !resource.isMarkedForDeletion())
                .map(resource -> resource.getMetadata().getName())
                .collect(Collectors.toSet());
        return name -> !listed.contains(name)
                && resources
                        .get(name)
                        .filter(found -> !found.isMarkedForDeletion())
                        .isEmpty();
    }
}
