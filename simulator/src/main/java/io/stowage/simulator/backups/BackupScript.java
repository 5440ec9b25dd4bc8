package io.stowage.simulator.backups;

import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.backup.BackupHold;
import io.stowage.backup.BackupReader;
import io.stowage.backup.BackupWriter;
import io.stowage.backup.CopyProgress;
import io.stowage.backup.DamagedException;
import io.stowage.backup.Keyring;
import io.stowage.backup.Pruner;
import io.stowage.backup.Repository;
import io.stowage.backup.SnapshotContent;
import io.stowage.backup.TransferSlots;
import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Layout;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Series;
import io.stowage.backup.format.UserKey;
import io.stowage.backup.jobs.LoopCalls;
import io.stowage.backup.jobs.TargetSnapshot;
import io.stowage.crds.BlockSnapshot;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.SnapshotModel;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.Admin;
import io.stowage.simulator.workload.Consumers;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Lun;
import io.stowage.simulator.world.SeededRandom;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

/**
 * Backs up a busy volume again and again, prunes, rotates the key and follows with a standby. Requests to the bucket fail before or after
 * they take effect, agents die, and a client may stall at any request while others act. Every backup that is listed must restore to its
 * snapshot, and in the end nothing may be left.
 *
 * <p>Jobs block, so they run on the simulator's own thread, without helpers, and step the world whenever they wait.
 */
public final class BackupScript {
    private static final int ROUNDS = 8;
    private static final int ATTEMPTS_MAX = 200;
    private static final int PAGE_BLOCKS = 128;
    private static final long WAIT_NANOS_MAX = 600 * SECOND;
    private static final Instant START = Instant.parse("2027-01-01T00:00:00Z");
    private static final String STANDBY = "5eed";

    private interface Job {
        void run(Repository repository) throws IOException;
    }

    /** A failure that the script has caused. */
    private static final class Injected extends IOException {
        private static final long serialVersionUID = 1;
    }

    private final CheckedCluster cluster;
    private final SeededRandom random;
    private final Admin admin;
    private final Consumers consumers;
    private final VolumeModel volume;
    private final Series series;
    private final NavigableMap<String, byte[]> bucket = new TreeMap<>();
    private final NavigableMap<String, SnapshotModel> snapshotsByBackup = new TreeMap<>();
    private final RestoredVolume standby = new RestoredVolume();
    private final double failureChance;
    private final double stallChance;

    /** The present key first. */
    private final List<UserKey> keys = new ArrayList<>();

    private Optional<BackupName> applied = Optional.empty();
    private boolean stalled;

    public BackupScript(CheckedCluster cluster, Admin admin, Consumers consumers, VolumeModel volume) {
        this.cluster = cluster;
        this.random = cluster.world.random;
        this.admin = admin;
        this.consumers = consumers;
        this.volume = volume;
        series = new Series(volume.name, volume.record().volumeId(), "hourly");
        failureChance = random.oneOf(0, 5, 10) / 1000.0;
        stallChance = random.oneOf(1, 3, 8) / 100.0;
    }

    public void run() {
        int encryptedFrom = random.between(-ROUNDS, ROUNDS);
        for (int round = 0; round < ROUNDS; round++) {
            if (round >= encryptedFrom && keys.isEmpty()) {
                keys.add(newKey());
            }
            backUp();
            prune();
            if (random.chance(0.5)) {
                follow();
            }
            if (random.chance(0.2)) {
                rotateKey();
            }
            checkAll();
        }
        stalled = true;
        backUp();
        insist(repository -> pruner(repository).remove(repository.list(series)));
        insist(repository -> pruner(repository).removeUnfinished());
        if (!bucket.isEmpty()) {
            throw Invariant.BACKUPS_KEEP_THEIR_BYTES.violated("the bucket still has %s", bucket.keySet());
        }
    }

    private void backUp() {
        consumers.client(volume).burst(random.between(1, 30));
        cluster.runFor(random.logUniform(MILLISECOND, SECOND));
        String snapshotName = "backup-" + (snapshotsByBackup.size() + 1);
        cluster.api.etcd.snapshots().create(BlockSnapshot.of(snapshotName, volume.name));
        Supplier<Optional<SnapshotModel>> taken = () -> volume.snapshots.live().stream()
                .filter(each -> each.name().equals(snapshotName))
                .findFirst();
        cluster.await(WAIT_NANOS_MAX, () -> taken.get().isPresent() ? "" : snapshotName + " is not taken");
        SnapshotModel snapshot = taken.get().orElseThrow();
        BackupName name = BackupName.of(series, START.plusSeconds(snapshotsByBackup.size()));
        snapshotsByBackup.put(name.id(), snapshot);
        consumers.client(volume).burst(random.between(0, 10));
        insist(repository -> {
            Layout layout = new Layout(volume.record().sizeBytes(), Layout.BLOCK_BYTES, PAGE_BLOCKS);
            try {
                new BackupWriter(repository, name, layout, content(snapshot), new CopyProgress())
                        .write(new Manifest.Origin(snapshot.id(), "", "", ""), Manifest.Moment.dated(name.takenAt()));
                cluster.world.cover(Coverage.BACKED_UP);
            } catch (BackupWriter.SupersededException _) {
                cluster.world.log("%s is superseded", name.id());
            }
        });
        // Without its snapshot, the next backup has to compare hashes.
        if (random.chance(0.3)) {
            cluster.api.etcd.snapshots().get(snapshotName).ifPresent(admin::delete);
        }
    }

    private SnapshotContent content(SnapshotModel snapshot) {
        Supplier<Optional<Lun>> served = () -> Optional.ofNullable(volume.pod())
                .filter(pod -> pod.machine().running())
                .map(pod -> pod.machine().agent().lun(volume.name, pod.attachmentId()));
        cluster.await(WAIT_NANOS_MAX, () -> served.get().isPresent() ? "" : "the volume has no target");
        Lun lun = served.get().orElseThrow();
        LoopCalls calls = new LoopCalls(lun.process, answer -> {
            if (!cluster.runUntil(WAIT_NANOS_MAX, () -> answer.isDone() || !lun.open())) {
                throw Invariant.CONVERGES.violated("the target does not answer a backup");
            }
            answer.completeExceptionally(new Injected());
        });
        return new TargetSnapshot(calls, lun.target().snapshots(), snapshot.id());
    }

    private void prune() {
        Pruner.Retention retention = new Pruner.Retention(random.between(1, 4), Duration.ZERO);
        attempt(repository -> pruner(repository).prune(retention, Set.of()));
    }

    private void removeAny() {
        attempt(repository -> {
            List<BackupName> names = repository.list(series);
            if (!names.isEmpty()) {
                pruner(repository).remove(List.of(random.pick(names)));
            }
        });
    }

    /** Once a restore has its hold and its manifest, no pruning may break it. */
    private void follow() {
        List<BackupName> names = listed();
        if (names.isEmpty()) {
            return;
        }
        BackupName name = random.pick(names);
        BackupHold hold = new BackupHold(open(SimObjects.Link.PERFECT), name, STANDBY);
        hold.renew(START);
        Manifest manifest = quietly(() -> open(SimObjects.Link.PERFECT).manifest(name));
        insist(repository -> {
            try {
                new BackupReader(repository, manifest, new CopyProgress()).restore(standby, applied);
            } catch (DamagedException e) {
                throw Invariant.BACKUPS_KEEP_THEIR_BYTES.violated(
                        "a restore of %s broke: %s", name.id(), e.getMessage());
            }
        });
        hold.release();
        standby.check(volume, Objects.requireNonNull(snapshotsByBackup.get(name.id())));
        applied = Optional.of(name);
    }

    private void rotateKey() {
        if (!keys.isEmpty()) {
            keys.addFirst(newKey());
            boolean wasStalled = stalled;
            stalled = true;
            insist(Repository::rotateKeys);
            stalled = wasStalled;
            keys.removeLast();
        }
    }

    private UserKey newKey() {
        return UserKey.parse("%064x".formatted(random.generator.nextLong()));
    }

    private void checkAll() {
        Repository repository = open(SimObjects.Link.PERFECT);
        for (BackupName name : listed()) {
            RestoredVolume restored = new RestoredVolume();
            quietly(() -> {
                new BackupReader(repository, repository.manifest(name), new CopyProgress())
                        .restore(restored, Optional.empty());
                return true;
            });
            restored.check(volume, Objects.requireNonNull(snapshotsByBackup.get(name.id())));
        }
    }

    private List<BackupName> listed() {
        return quietly(() -> open(SimObjects.Link.PERFECT).list(series));
    }

    private static <T> T quietly(Callable<T> read) {
        try {
            return read.call();
        } catch (Exception e) {
            throw Invariant.BACKUPS_KEEP_THEIR_BYTES.violated("%s", e);
        }
    }

    private void insist(Job job) {
        for (int attempts = 1; !attempt(job); attempts++) {
            if (attempts == ATTEMPTS_MAX) {
                throw Invariant.CONVERGES.violated("a job on backups never ends");
            }
            cluster.runFor(100 * MILLISECOND);
        }
    }

    /** A job may also fail because another has overtaken it. What it has left must be sound all the same. */
    private boolean attempt(Job job) {
        try {
            job.run(open(this::disturb));
            return true;
        } catch (IOException e) {
            cluster.world.log("a job on backups fails: %s", e.getClass().getSimpleName());
            checkAll();
            return false;
        }
    }

    private void disturb(String request) throws IOException {
        cluster.runFor(random.logUniform(10 * MICROSECOND, 5 * MILLISECOND));
        if (random.chance(failureChance)) {
            throw new Injected();
        }
        if (random.chance(failureChance / 4)) {
            random.pick(cluster.machines).kill(random.logUniform(MILLISECOND, 2 * SECOND));
        }
        // A writer that stalls in sending its manifest is the one race that the format leaves open.
        if (!stalled && !request.startsWith("PUT " + Series.MANIFESTS) && random.chance(stallChance)) {
            stalled = true;
            if (random.chance(0.5)) {
                removeAny();
            } else if (snapshotsByBackup.size() < 3 * ROUNDS) {
                backUp();
                prune();
            }
            stalled = false;
        }
    }

    private Repository open(SimObjects.Link link) {
        return new Repository(
                new SimObjects(bucket, link),
                new Keyring(List.copyOf(keys), "the script", random.generator),
                TransferSlots.withHelpers(0),
                TransferSlots.withHelpers(0));
    }

    private Pruner pruner(Repository repository) {
        return new Pruner(repository, series, START);
    }
}
