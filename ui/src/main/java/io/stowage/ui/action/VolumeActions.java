package io.stowage.ui.action;

import io.stowage.admin.Claims;
import io.stowage.admin.Cluster;
import io.stowage.admin.NewVolumeSpecs;
import io.stowage.admin.SnapshotOperations;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeLookup;
import io.stowage.admin.VolumeOperations;
import io.stowage.admin.Waiter;
import io.stowage.admin.text.Notes;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.ScrubStatus;
import java.util.List;

/** The actions on volumes and their snapshots. */
record VolumeActions(Cluster cluster) {
    Plan create(Form form) {
        String name = form.required("name");
        BlockVolumeSpec blank =
                UserError.checked(() -> new NewVolumeSpecs(cluster, Waiter.quiet()).blank(form.size("size")));
        BlockVolumeSpec redundant = form.text("parity").isEmpty()
                ? blank
                : blank.withParityScheme(UserError.checked(() -> ParityScheme.parse(form.text("parity"))));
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
            return "volume " + name + " expanded";
        });
    }

    Plan setReplicas(Form form) {
        String name = volumeIn(form);
        int replicas = form.count("replicas");
        return Plan.of("Change the replicas of volume " + name, waiter -> {
            volumes(waiter).change(name, spec -> spec.withReplicas(replicas));
            volumes(waiter).awaitReplicas(name);
            return "volume " + name + " changed";
        });
    }

    Plan scrub(Form form) {
        String name = volumeIn(form);
        return Plan.of("Scrub volume " + name, waiter -> {
            ScrubStatus result = volumes(waiter).scrub(name);
            String outcome = "volume " + name + " scrubbed: " + Notes.of(result);
            if (result.unrecoverableBlocks() > 0) {
                throw new UserError(
                        outcome + "; some blocks have no good copy; reading them fails until they are written again");
            }
            return outcome;
        });
    }

    Plan revert(Form form) {
        String name = volumeIn(form);
        String snapshot = form.required("snapshot");
        String takenAt =
                volumes(Waiter.quiet()).checkRevert(name, snapshot).status().takenAt();
        return Plan.of("Revert volume " + name, waiter -> {
                    volumes(waiter).revert(name, snapshot);
                    return "volume " + name + " reverted";
                })
                .losing(
                        "This discards what was written to volume " + name + " since " + takenAt
                                + ", unless a later snapshot has it.",
                        name);
    }

    Plan delete(Form form) {
        String name = volumeIn(form);
        VolumeOperations checks = volumes(Waiter.quiet());
        // The claim comes first, or the user would be told to detach the volume from a running pod.
        claims().requireNoClaimOn(checks.get(name));
        checks.checkDelete(name);
        return Plan.of("Delete volume " + name, waiter -> {
                    volumes(waiter).delete(name);
                    return "volume " + name + " deleted";
                })
                .losing("This deletes volume " + name + " for good. Its snapshots and backups stay.", name);
    }

    Plan createSnapshot(Form form) {
        String volume = volumeIn(form);
        String name = form.required("name");
        boolean freeze = form.flag("freeze");
        return Plan.of("Take snapshot " + name, waiter -> {
            new SnapshotOperations(cluster, waiter).create(volume, name, freeze);
            return "snapshot " + name + " created";
        });
    }

    Plan deleteSnapshot(Form form) {
        String name = form.required("snapshot");
        String volume = new SnapshotOperations(cluster, Waiter.quiet())
                .get(name)
                .getSpec()
                .volume();
        claims().requireNoVolumeSnapshotOn(List.of(name));
        return Plan.of("Delete snapshot " + name, waiter -> {
                    new SnapshotOperations(cluster, waiter).delete(name);
                    return "snapshot " + name + " deleted";
                })
                .losing("This deletes snapshot " + name + " of volume " + volume + " for good.", name);
    }

    private String created(String name, BlockVolumeSpec spec, Waiter waiter) {
        volumes(waiter).create(name, spec);
        return "volume " + name + " created";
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
