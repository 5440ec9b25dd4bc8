package io.stowage.ui.action;

import io.stowage.admin.Claims;
import io.stowage.admin.Cluster;
import io.stowage.admin.NewVolumeSpecs;
import io.stowage.admin.SnapshotOperations;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeLookup;
import io.stowage.admin.VolumeOperations;
import io.stowage.admin.Waiter;
import io.stowage.admin.text.Consequences;
import io.stowage.admin.text.Outcomes;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.ScrubStatus;
import java.util.List;

/** The actions on volumes and their snapshots. */
record VolumeActions(Cluster cluster) {
    Plan create(Form form) {
        String name = form.required("name");
        BlockVolumeSpec blank =
                UserError.checked(() -> new NewVolumeSpecs(cluster, Waiter.quiet()).blank(form.size("size")));
        BlockVolumeSpec redundant = form.parity().map(blank::withParityScheme).orElse(blank);
        BlockVolumeSpec spec = redundant
                .withReplicas(form.count("replicas", redundant.replicas()))
                .withShared(form.flag("shared"));
        return Plan.of("Create volume " + name, waiter -> created(name, spec, waiter));
    }

    Plan cloneOf(Form form) {
        String name = form.required("name");
        NewVolumeSpecs specs = new NewVolumeSpecs(cluster, Waiter.quiet());
        BlockVolumeSpec spec = form.text("snapshot").isEmpty()
                ? specs.cloneOfVolume(volumeIn(form), form.sizeIfGiven("size"))
                : specs.cloneOfSnapshot(form.text("snapshot"), form.sizeIfGiven("size"));
        return Plan.of("Clone into volume " + name, waiter -> created(name, spec, waiter));
    }

    Plan grow(Form form) {
        String name = volumeIn(form);
        long sizeBytes = form.size("size");
        return Plan.of("Grow volume " + name, waiter -> {
            volumes(waiter).expand(name, sizeBytes);
            return Outcomes.volumeExpanded(name);
        });
    }

    Plan setReplicas(Form form) {
        String name = volumeIn(form);
        int replicas = form.count("replicas");
        return Plan.of("Change the replicas of volume " + name, waiter -> {
            volumes(waiter).change(name, spec -> spec.withReplicas(replicas));
            volumes(waiter).awaitReplicas(name);
            return Outcomes.volumeChanged(name);
        });
    }

    Plan scrub(Form form) {
        String name = volumeIn(form);
        return Plan.of("Scrub volume " + name, waiter -> {
            ScrubStatus result = volumes(waiter).scrub(name);
            String outcome = Outcomes.volumeScrubbed(name, result);
            if (result.unrecoverableBlocks() > 0) {
                throw new UserError(outcome + "; " + Outcomes.BLOCKS_LOST);
            }
            return outcome;
        });
    }

    Plan revert(Form form) {
        String name = volumeIn(form);
        BlockSnapshot snapshot = volumes(Waiter.quiet()).checkRevert(name, form.required("snapshot"));
        return Plan.of("Revert volume " + name, waiter -> {
                    volumes(waiter).revert(name, snapshot.name());
                    return Outcomes.volumeReverted(name);
                })
                .losing(Consequences.ofReverting(name, snapshot), name, snapshot);
    }

    Plan delete(Form form) {
        String name = volumeIn(form);
        VolumeOperations checks = volumes(Waiter.quiet());
        // The claim comes first, or the user would be told to detach the volume from a running pod.
        claims().requireNoClaimOn(checks.get(name));
        BlockVolume volume = checks.checkDelete(name);
        return Plan.of("Delete volume " + name, waiter -> {
                    volumes(waiter).delete(name);
                    return Outcomes.volumeDeleted(name);
                })
                .losing(Consequences.ofDeletingVolume(name), name, volume);
    }

    Plan createSnapshot(Form form) {
        String volume = volumeIn(form);
        String name = form.required("name");
        boolean freeze = form.flag("freeze");
        return Plan.of("Take snapshot " + name, waiter -> {
            new SnapshotOperations(cluster, waiter).create(volume, name, freeze);
            return Outcomes.snapshotCreated(name);
        });
    }

    Plan deleteSnapshot(Form form) {
        String name = form.required("snapshot");
        BlockSnapshot snapshot = new SnapshotOperations(cluster, Waiter.quiet()).get(name);
        claims().requireNoVolumeSnapshotOn(List.of(name));
        return Plan.of("Delete snapshot " + name, waiter -> {
                    new SnapshotOperations(cluster, waiter).delete(name);
                    return Outcomes.snapshotDeleted(name);
                })
                .losing(Consequences.ofDeletingSnapshot(snapshot), name, snapshot);
    }

    private String created(String name, BlockVolumeSpec spec, Waiter waiter) {
        volumes(waiter).create(name, spec);
        return Outcomes.volumeCreated(name);
    }

    private String volumeIn(Form form) {
        return new VolumeLookup(cluster).nameOf(form.required("volume"));
    }

    private VolumeOperations volumes(Waiter waiter) {
        return new VolumeOperations(cluster, waiter);
    }

    /** The page shows what the user may not list on every view, so the warnings are not repeated here. */
    private Claims claims() {
        return new Claims(cluster, _ -> {});
    }
}
