package io.stowage.admin.migration;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.UserError;
import io.stowage.admin.Waiter;
import io.stowage.admin.migration.MigrationRecord.Step;
import io.stowage.crds.Names;
import io.stowage.crds.Sizes;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Starts migrations, goes on with them, and rolls them back. Each call returns at the end, or throws a {@link UserError}. */
public final class Migrations {
    private final MigrationApi api;
    private final Waiter waiter;
    private final Consumer<String> moves;
    private final String runner = UUID.randomUUID().toString();

    /** {@code moves} hears of each change to the cluster, once it is made. */
    public Migrations(Cluster cluster, Waiter waiter, Consumer<String> moves) {
        api = new MigrationApi(KubernetesApi.requireClient(cluster, "migrate"));
        this.waiter = waiter;
        this.moves = moves;
    }

    /** Makes the checks of {@link #migrate}, changes nothing, and says what it would do. */
    public String check(MigrationRequest request) {
        if (api.migrating(request.claim()).isPresent()) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "the claim " + request.claim() + " is being migrated. " + ways(request.claim()));
        }
        MigrationChecks checks = new MigrationChecks(api, request);
        PersistentVolumeClaim claim = checks.claim();
        PersistentVolume old = checks.volumeOf(claim);
        if (isThere(old, request)) {
            return "the claim " + request.claim() + " has a volume of " + request.storageClass() + " already";
        }
        MigrationPlan plan = checks.plan(claim, old);
        return "the claim " + request.claim() + " can move: its " + (plan.block() ? "blocks" : "files")
                + " would be copied from the volume " + old.getMetadata().getName() + " to one of "
                + Sizes.approximate(plan.sizeBytes()) + " in " + request.storageClass();
    }

    /** If the copy fails, or differs from the original, the result is a rollback. */
    public MigrationResult migrate(MigrationRequest request) {
        Optional<PersistentVolume> begun = api.migrating(request.claim());
        if (begun.isPresent()) {
            MigrationPlan plan = MigrationRecord.on(begun.get()).plan();
            requireSame(plan, request);
            return takeOver(plan, begun.get(), UnaryOperator.identity());
        }
        MigrationChecks checks = new MigrationChecks(api, request);
        PersistentVolumeClaim claim = checks.claim();
        PersistentVolume old = checks.volumeOf(claim);
        String name = old.getMetadata().getName();
        if (isThere(old, request)) {
            return new MigrationResult.AlreadyThere(name);
        }
        MigrationPlan plan = checks.plan(claim, old);
        waiter.until("the old volume to be free", () -> api.stillAttached(name));
        // A detachment changes the volume's finalizers.
        old = checks.volumeOf(claim);
        // The claim is read last. A volume that another command has moved it off names it still, but has stale data.
        if (old.getMetadata().getLabels().containsKey(Names.MIGRATION) || !plan.isOriginal(checks.claim())) {
            throw takenOver(request.claim());
        }
        api.client()
                .resource(new MigrationRecord(plan, Step.HOLD, runner, "", "").putOn(old))
                .update();
        moves.accept("set the old volume " + name + " to Retain");
        return finish(plan, name);
    }

    /** Gives the claim its old volume back, and deletes the copy. */
    public MigrationResult rollBack(QualifiedClaim claim) {
        PersistentVolume old = api.migrating(claim)
                .orElseThrow(() ->
                        new UserError(ErrorKind.NOT_FOUND, "no migration of the claim " + claim + " is under way"));
        return takeOver(MigrationRecord.on(old).plan(), old, record -> switch (record.step()) {
            case HOLD, COPY, VERIFY, ROLL_BACK -> record.rollingBack("");
            case SWAP, CLEAN_UP ->
                throw new UserError(
                        ErrorKind.CONFLICT,
                        "the copy is verified and may be in use, so it is too late to roll back; finish with: stowage migrate "
                                + claim + " --to " + record.plan().storageClass());
        });
    }

    private static boolean isThere(PersistentVolume volume, MigrationRequest request) {
        return MigrationApi.isOurs(volume)
                && request.storageClass().equals(volume.getSpec().getStorageClassName());
    }

    private static void requireSame(MigrationPlan plan, MigrationRequest request) {
        Long size = request.sizeBytes();
        if (!plan.storageClass().equals(request.storageClass())
                || (size != null && size != plan.sizeBytes())
                || (!request.node().isEmpty() && !request.node().equals(plan.node()))) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "the claim " + plan.claim() + " is on its way to " + plan.storageClass() + ", with "
                            + Sizes.format(plan.sizeBytes()) + ". Go on with only --to " + plan.storageClass()
                            + ", or undo that with --rollback");
        }
    }

    private MigrationResult takeOver(MigrationPlan plan, PersistentVolume old, UnaryOperator<MigrationRecord> change) {
        String name = old.getMetadata().getName();
        nextMove("the migration's record", () -> {
            PersistentVolume live = recorded(plan, name);
            return api.update(
                    change.apply(MigrationRecord.on(live)).runBy(runner).putOn(live), "");
        });
        return finish(plan, name);
    }

    private MigrationResult finish(MigrationPlan plan, String oldVolume) {
        MigrationSteps steps = new MigrationSteps(api, plan);
        while (true) {
            Move move;
            try {
                move = nextMove(plan.claim().toString(), () -> {
                    Optional<PersistentVolumeClaim> claim = api.claim(plan.claim());
                    PersistentVolume old = recorded(plan, oldVolume);
                    MigrationRecord record = MigrationRecord.on(old);
                    if (!record.runner().equals(runner)) {
                        throw takenOver(plan.claim());
                    }
                    return steps.advance(claim, old, record);
                });
            } catch (UserError e) {
                throw new UserError(
                        e.kind(),
                        e.getMessage() + "\nThe old volume " + oldVolume + " is kept. " + ways(plan.claim()),
                        e);
            }
            switch (move) {
                case Move.Made(String what) -> moves.accept(what);
                case Move.Ended(MigrationResult result) -> {
                    return result;
                }
                case Move.Blocked _ -> throw new IllegalStateException("the wait ended early");
            }
        }
    }

    private PersistentVolume recorded(MigrationPlan plan, String oldVolume) {
        return api.volume(oldVolume)
                .filter(volume -> volume.getMetadata().getLabels().containsKey(Names.MIGRATION))
                .filter(volume -> MigrationRecord.on(volume).plan().id().equals(plan.id()))
                .orElseThrow(() ->
                        new UserError(ErrorKind.CONFLICT, "the migration of " + plan.claim() + " has ended meanwhile"));
    }

    /** Tries until the move is not blocked. */
    private Move nextMove(String goal, Supplier<Move> attempt) {
        AtomicReference<Move> last = new AtomicReference<>(new Move.Blocked(""));
        waiter.until(goal, () -> {
            Move move = tolerantly(attempt);
            last.set(move);
            return move instanceof Move.Blocked(String why) ? Optional.of(why) : Optional.empty();
        });
        return Objects.requireNonNull(last.get());
    }

    /** A write whose answer was lost shows at the next look. A quota frees the old claim's share a little late. */
    private static Move tolerantly(Supplier<Move> attempt) {
        try {
            return attempt.get();
        } catch (KubernetesClientException e) {
            String why = KubernetesApi.describe(e);
            if (Set.of(400, 401, 403, 422).contains(e.getCode()) && !MigrationChecks.exceedsQuota(why)) {
                throw new UserError(ErrorKind.UNAVAILABLE, why, e);
            }
            return new Move.Blocked(why);
        }
    }

    private static UserError takenOver(QualifiedClaim claim) {
        return new UserError(ErrorKind.CONFLICT, "another command has taken over the migration of " + claim);
    }

    private static String ways(QualifiedClaim claim) {
        return "Repeat the command to go on, or undo it with: stowage migrate " + claim + " --rollback";
    }
}
