package io.stowage.ui.action;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.ui.live.PolicyBackups;
import io.stowage.ui.live.Rights;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The actions by name. */
public final class Actions {
    private final Supplier<Cluster> source;
    private final PolicyBackups backups;
    private final Jobs jobs;
    private final Rights rights;

    public Actions(Supplier<Cluster> source, PolicyBackups backups, Jobs jobs) {
        this.source = source;
        this.backups = backups;
        this.jobs = jobs;
        rights =
                new Rights(source, Stream.of(Action.values()).map(Action::right).collect(Collectors.toSet()));
    }

    /** The names of those that the user has the right to. */
    public List<String> allowed() {
        Set<Rights.Right> granted = rights.granted();
        return Stream.of(Action.values())
                .filter(action -> granted.contains(action.right()))
                .map(Action::id)
                .toList();
    }

    /** Changes nothing. */
    public Plan plan(String action, Form form) throws IOException {
        Cluster cluster = source.get();
        VolumeActions volumes = new VolumeActions(cluster);
        PoolActions pools = new PoolActions(cluster);
        BackupActions policies = new BackupActions(cluster, backups);
        return switch (Action.withId(action)) {
            case CREATE_VOLUME -> volumes.create(form);
            case CLONE_VOLUME -> volumes.cloneOf(form);
            case GROW_VOLUME -> volumes.grow(form);
            case SET_REPLICAS -> volumes.setReplicas(form);
            case SCRUB_VOLUME -> volumes.scrub(form);
            case REVERT_VOLUME -> volumes.revert(form);
            case DELETE_VOLUME -> volumes.delete(form);
            case CREATE_SNAPSHOT -> volumes.createSnapshot(form);
            case DELETE_SNAPSHOT -> volumes.deleteSnapshot(form);
            case CORDON_POOL -> pools.cordon(form);
            case DRAIN_POOL -> pools.drain(form);
            case GROW_POOL -> pools.grow(form);
            case DELETE_POOL -> pools.delete(form);
            case REBALANCE -> pools.rebalance();
            case CREATE_POLICY -> policies.createPolicy(form);
            case DELETE_POLICY -> policies.deletePolicy(form);
            case RUN_POLICY -> policies.run(form);
            case RESTORE -> policies.restore(form);
        };
    }

    /**
     * An action that loses data starts only if the field {@code confirm} has the name that its plan asks for, and the
     * field {@code uids}, if it is given, is still that of its plan.
     */
    public Jobs.Job start(String action, Form form) throws IOException {
        Plan plan = plan(action, form);
        if (!plan.nameToType().isEmpty() && !plan.nameToType().equals(form.text("confirm"))) {
            throw new UserError(ErrorKind.INVALID, "nothing was changed; type " + plan.nameToType() + " to go ahead");
        }
        if (!form.text("uids").isEmpty() && !form.text("uids").equals(plan.uids())) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "nothing was changed; what this is about was deleted meanwhile, and another has its name now");
        }
        return jobs.start(plan);
    }
}
