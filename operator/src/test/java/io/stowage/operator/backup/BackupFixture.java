package io.stowage.operator.backup;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.operator.backup.ClaimSource.Claim;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.CopyReply;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyTask;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.Resources;
import io.stowage.resources.StoreException;
import io.stowage.resources.local.MemoryStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;

/** The backup planner and jobs on a store in memory. The test plays the volume planner and the agent. */
final class BackupFixture {
    static final BackupPlace DIRECTORY = new BackupPlace("/backups", "", "", "", "");
    static final String ATTACHMENT = "a-1";
    private static final ObjectMapper JSON = new ObjectMapper();

    Instant now = Instant.parse("2026-12-01T00:10:00Z");
    /** How far the wall clocks are ahead of {@link #now}, which is the true time. */
    Duration clockError = Duration.ZERO;

    final MemoryStore store = new MemoryStore(() -> now, UUID::randomUUID, Runnable::run);
    final BackupJobs jobs = new BackupJobs(store, this::wallClock);
    final Resources<BackupPolicy> policies = store.resources(ResourceKind.POLICY);
    final Resources<BackupRestore> restores = store.resources(ResourceKind.RESTORE);
    boolean takingSnapshots = true;
    /** Unless it is empty, new snapshots fail with this message. */
    String refusal = "";

    private PolicyClocks clocks = new PolicyClocks(() -> now);
    private long serial;
    private final RangePlanner ranges = new RangePlanner(() -> now);

    final Map<String, ClaimSource.Claim> claimsByVolume = new HashMap<>();
    final List<List<String>> claimsOfPods = new ArrayList<>();

    private final class Claims implements ClaimSource {
        @Override
        public void start(Runnable changed) {}

        @Override
        public Map<String, Claim> claimsByVolume() {
            return claimsByVolume;
        }

        @Override
        public List<List<String>> claimsOfPods(String namespace) {
            return claimsOfPods;
        }

        @Override
        public void close() {}
    }

    private Instant wallClock() {
        return now.plus(clockError);
    }

    void restartOperator() {
        clocks = new PolicyClocks(() -> now);
    }

    /** Runs until nothing is left to do, and returns the last pass. */
    BackupPass settle() {
        for (int round = 0; round < 30; round++) {
            long writes = store.writes();
            BackupPass pass = new BackupPass(
                    wallClock(), store.volumes().list(), store.snapshots().list(), new Claims());
            ranges.plan(pass, store.resources(ResourceKind.RANGE_QUERY).list());
            pass.decide(clocks, policies.list(), restores.list());
            for (BackupChange change : pass.changes) {
                try {
                    change.applyTo(store);
                } catch (StoreException e) {
                    assertThat(e.outdated()).as(e.getMessage()).isTrue();
                }
            }
            store.volumes().list().stream()
                    .filter(volume -> volume.volumeId().isEmpty())
                    .forEach(this::place);
            store.snapshots().list().forEach(this::serve);
            if (store.writes() == writes) {
                return pass;
            }
        }
        throw new AssertionError("the planner does not come to rest");
    }

    BackupPass after(Duration time) {
        now = now.plus(time);
        return settle();
    }

    BlockVolume volume(String name) {
        return store.volumes().get(name).orElseThrow();
    }

    List<String> snapshots() {
        return store.snapshots().list().stream().map(BlockSnapshot::name).toList();
    }

    CopyTask task(String volume) {
        return CopyTask.newBuilder()
                .setVolumeName(volume)
                .setAttachmentId(ATTACHMENT)
                .setNode("node-1")
                .addAllFeatures(Features.OURS)
                .setTask(BackupMarks.tasks(volume(volume)).getFirst())
                .build();
    }

    CopyReply report(String volume, CopyReport.Builder news) {
        return jobs.report(news.setTask(task(volume)).build());
    }

    void editStatus(String name, Consumer<ObjectNode> edit) {
        BlockVolume volume = volume(name);
        ObjectNode status = JSON.valueToTree(volume.status());
        edit.accept(status);
        store.volumes().updateStatus(volume.withStatus(JSON.convertValue(status, BlockVolumeStatus.class)));
    }

    private void place(BlockVolume volume) {
        editStatus(
                volume.name(),
                status -> status.put("phase", "Healthy")
                        .putObject("record")
                        .put("volumeId", volume.getMetadata().getUid())
                        .putObject("attachment")
                        .put("id", ATTACHMENT)
                        .put("node", "node-1"));
    }

    private void serve(BlockSnapshot snapshot) {
        if (snapshot.isMarkedForDeletion()) {
            BlockSnapshot freed = snapshot.withStatus(snapshot.status());
            freed.getMetadata().setFinalizers(List.of());
            store.snapshots().update(freed);
        } else if (!refusal.isEmpty() && !snapshot.ready() && !snapshot.failed()) {
            store.snapshots()
                    .updateStatus(snapshot.withStatus(new BlockSnapshotStatus(
                            BlockSnapshotStatus.Phase.FAILED, refusal, "", "", 0, "", false, 1, List.of())));
        } else if (takingSnapshots && !snapshot.ready() && !snapshot.failed()) {
            String id = snapshot.getMetadata().getUid();
            String volume = snapshot.getSpec().volume();
            editStatus(
                    volume,
                    status -> status.withArray("/record/snapshots")
                            .addObject()
                            .put("id", id)
                            .put("serial", ++serial)
                            .put("takenUnixMillis", wallClock().toEpochMilli()));
            store.snapshots()
                    .updateStatus(snapshot.withStatus(JSON.convertValue(
                            Map.of(
                                    "phase",
                                    "Ready",
                                    "snapshotId",
                                    id,
                                    "volumeId",
                                    volume(volume).volumeId(),
                                    "takenAt",
                                    wallClock().toString()),
                            BlockSnapshotStatus.class)));
        }
    }
}
