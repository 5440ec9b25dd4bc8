package io.stowage.ui.action;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.ui.live.PolicyBackups;
import java.io.IOException;
import java.util.function.Supplier;

/** The actions by name. */
public final class Actions {
    private final Supplier<Cluster> source;
    private final PolicyBackups backups;
    private final Jobs jobs;

    public Actions(Supplier<Cluster> source, PolicyBackups backups, Jobs jobs) {
        this.source = source;
        this.backups = backups;
        this.jobs = jobs;
    }

    /** Changes nothing. */
    public Plan plan(String action, Form form) throws IOException {
        Cluster cluster = source.get();
        VolumeActions volumes = new VolumeActions(cluster);
        PoolActions pools = new PoolActions(cluster);
        BackupActions policies = new BackupActions(cluster, backups);
        return switch (action) {
            case "create-volume" -> volumes.create(form);
            case "clone-volume" -> volumes.cloneOf(form);
            case "grow-volume" -> volumes.grow(form);
            case "set-replicas" -> volumes.setReplicas(form);
            case "scrub-volume" -> volumes.scrub(form);
            case "revert-volume" -> volumes.revert(form);
            case "delete-volume" -> volumes.delete(form);
            case "create-snapshot" -> volumes.createSnapshot(form);
            case "delete-snapshot" -> volumes.deleteSnapshot(form);
            case "cordon-pool" -> pools.cordon(form);
            case "drain-pool" -> pools.drain(form);
            case "grow-pool" -> pools.grow(form);
            case "delete-pool" -> pools.delete(form);
            case "rebalance" -> pools.rebalance();
            case "create-policy" -> policies.createPolicy(form);
            case "delete-policy" -> policies.deletePolicy(form);
            case "run-policy" -> policies.run(form);
            case "restore" -> policies.restore(form);
            default -> throw new UserError(ErrorKind.NOT_FOUND, "there is no action " + action);
        };
    }

    /** An action that loses data starts only if the field {@code confirm} has the name that its plan asks for. */
    public Jobs.Job start(String action, Form form) throws IOException {
        Plan plan = plan(action, form);
        if (!plan.nameToType().isEmpty() && !plan.nameToType().equals(form.text("confirm"))) {
            throw new UserError(ErrorKind.INVALID, "nothing was changed; type " + plan.nameToType() + " to go ahead");
        }
        return jobs.start(plan);
    }
}
