package io.stowage.ui.action;

import io.stowage.admin.Cluster;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeLookup;
import io.stowage.admin.backup.BackupPlaces;
import io.stowage.admin.backup.PolicyOperations;
import io.stowage.admin.backup.RestoreOperations;
import io.stowage.admin.backup.RestoredClaims;
import io.stowage.admin.text.Consequences;
import io.stowage.admin.text.Outcomes;
import io.stowage.backup.Repository;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BackupRestoreSpec;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.Retention;
import io.stowage.crds.Sizes;
import io.stowage.crds.VolumeSelector;
import io.stowage.ui.live.PolicyBackups;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The actions on backup policies and their backups. */
record BackupActions(Cluster cluster, PolicyBackups backups) {
    private static final int RESTORED_REPLICAS = 3;

    Plan createPolicy(Form form) {
        String name = form.required("name");
        BackupPlace place = form.text("to").isEmpty() ? null : placeIn(form);
        VolumeSelector selector = new VolumeSelector(
                form.list("volumes").stream()
                        .map(new VolumeLookup(cluster)::nameOf)
                        .toList(),
                form.list("namespaces"),
                List.of(),
                Map.of());
        BackupPolicy policy = UserError.checked(() -> BackupPolicy.of(
                name,
                new BackupPolicySpec(
                        selector, form.required("schedule"), new Retention(form.count("keep", 0), "", 0), place, "")));
        return Plan.of("Create policy " + name, _ -> {
            if (place != null) {
                requireUsable(place, name);
            }
            PolicyOperations policies = new PolicyOperations(cluster);
            policies.create(policy, false);
            return Outcomes.policyCreated(name, false)
                    + (policies.selectsAnyVolume(policy) ? "" : "; " + Outcomes.NO_VOLUME_CHOSEN);
        });
    }

    Plan deletePolicy(Form form) {
        String name = form.required("policy");
        PolicyOperations policies = new PolicyOperations(cluster);
        int snapshots = policies.checkDelete(name, false).size();
        return Plan.of("Delete policy " + name, _ -> Outcomes.policyDeleted(name, false, policies.delete(name, false)))
                .losing(Consequences.ofDeletingPolicy(name, false, snapshots), name, policies.get(name));
    }

    Plan run(Form form) {
        String name = form.required("policy");
        return Plan.of("Run policy " + name, waiter -> {
            PolicyOperations policies = new PolicyOperations(cluster);
            BackupPolicy done = policies.await(policies.request(name), waiter);
            int count = done.status().selected();
            return "policy " + name + (done.getSpec().destination() == null ? " took a snapshot of " : " backed up ")
                    + count + (count == 1 ? " volume" : " volumes");
        });
    }

    Plan restore(Form form) throws IOException {
        BackupPlace place = PolicyBackups.destinationOf(new PolicyOperations(cluster).get(form.required("policy")));
        BackupPlaces.requireUsableIn(cluster, place);
        String name = form.required("name");
        Optional<ParityScheme> scheme = form.parity();
        String parity = scheme.map(ParityScheme::toString).orElse("");
        int replicas = form.count("replicas", scheme.map(ParityScheme::replicas).orElse(RESTORED_REPLICAS));
        BackupRestoreSpec spec = new BackupRestoreSpec(
                        place,
                        form.required("volume"),
                        form.text("volumeId"),
                        form.text("backup"),
                        sizeOfBackup(place, form),
                        replicas,
                        false,
                        "",
                        null)
                .withParity(parity);
        BackupRestore restore = UserError.checked(() -> BackupRestore.of(name, spec));
        String claim = form.text("claim");
        String storageClass = form.text("storageClass").isEmpty()
                ? RestoredClaims.defaultClass(replicas, parity)
                : form.text("storageClass");
        boolean block = form.flag("block");
        boolean readWriteMany = form.flag("readWriteMany");
        if (!claim.isEmpty()) {
            new RestoredClaims(cluster).requireFree(claim, name, storageClass);
        }
        return Plan.of("Restore volume " + name, waiter -> {
            RestoreOperations restores = new RestoreOperations(cluster);
            BackupRestore ready = restores.await(restores.start(restore), waiter);
            if (!claim.isEmpty()) {
                new RestoredClaims(cluster).bind(claim, ready, storageClass, block, readWriteMany);
            }
            return Outcomes.volumeRestored(ready, claim);
        });
    }

    /** Empty on Kubernetes, where the backups may be out of this machine's reach. There the agents find the size. */
    private String sizeOfBackup(BackupPlace place, Form form) throws IOException {
        if (!isLocal()) {
            return "";
        }
        try (Repository repository = backups.open(place)) {
            return Sizes.format(repository
                    .manifest(repository.find(form.required("volume"), form.text("volumeId"), form.text("backup")))
                    .sizeBytes());
        }
    }

    /** Credentials and keys are files for a local cluster, and Secrets on Kubernetes. The page never sees their content. */
    private BackupPlace placeIn(Form form) {
        String credentials = form.text("credentials");
        BackupPlace open = new BackupPlace(
                form.text("to"),
                form.text("endpoint"),
                form.text("region"),
                isLocal() ? "" : credentials,
                isLocal() ? credentials : "");
        BackupPlace place = isLocal() ? open.withKeyFile(form.text("key")) : open.withKeySecretName(form.text("key"));
        UserError.check(place::validate);
        return place;
    }

    private void requireUsable(BackupPlace place, String policy) throws IOException {
        BackupPlaces.requireUsableIn(cluster, place);
        if (isLocal()) {
            try (Repository repository = backups.open(place)) {
                repository.list(policy);
            }
        }
    }

    private boolean isLocal() {
        return cluster instanceof ProcessCluster;
    }
}
