package io.stowage.backup;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Manifest;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Crashes and stalls before every single call to the store. */
class InterruptionTest {
    private static final int CALLS_MIN = 8;

    private interface Scenario {
        /** Returns the client that was to be interrupted at that call. */
        MemoryObjects run(MemoryObjects store, int call) throws IOException;
    }

    private static void atEveryCall(History history, int backups, Scenario scenario) throws IOException {
        MemoryObjects start = new MemoryObjects();
        for (int i = 0; i < backups; i++) {
            history.backUp(start, i);
        }
        int call = 0;
        while (scenario.run(start.copy(), call).eventHappened()) {
            call++;
        }
        assertThat(call).isGreaterThanOrEqualTo(CALLS_MIN);
    }

    private static void mayFail(MemoryObjects.Action action) {
        try {
            action.run();
        } catch (IOException e) {
            assertThat(e).hasMessageFindingMatch("crashed|another writer|exists already|is missing");
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aCrashedBackupIsCompleteOrInvisibleAndResumes(long seed) throws IOException {
        History history = History.randomWithKey(seed, 3);
        atEveryCall(history, 2, (store, call) -> {
            MemoryObjects crashing = store.crashingAt(call);
            mayFail(() -> history.backUp(crashing, 2));
            assertThat(history.checkAll(store)).isIn(List.of(0, 1), List.of(0, 1, 2));
            history.keep(store, 1);
            MemoryObjects before = store.copy();

            history.backUp(store, 2);

            assertThat(history.checkAll(store)).contains(2);
            before.objects.forEach((key, content) -> {
                if (key.startsWith("data/") && !key.contains("index-")) {
                    assertThat(store.objects.get(key))
                            .as("%s is not sent twice", key)
                            .isSameAs(content);
                }
            });
            return crashing;
        });
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void whatAnAbandonedBackupLeftIsPrunedAfterTheNext(long seed) throws IOException {
        History history = History.randomWithKey(seed, 3);
        atEveryCall(history, 1, (store, call) -> {
            MemoryObjects crashing = store.crashingAt(call);
            mayFail(() -> history.backUp(crashing, 1));
            history.backUp(store, 2);
            history.keep(store, 5);
            assertThat(history.checkAll(store)).contains(0, 2);
            assertThat(store.objects.keySet()).isEqualTo(history.neededKeys(store));
            return crashing;
        });
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aCrashedPruningLosesNothingAndTheNextFinishesIt(long seed) throws IOException {
        History history = History.randomWithKey(seed, 5);
        atEveryCall(history, 5, (store, call) -> {
            MemoryObjects crashing = store.crashingAt(call);
            mayFail(() -> history.keep(crashing, 2));
            assertThat(history.checkAll(store)).endsWith(3, 4);
            history.keep(store, 2);
            assertThat(history.checkAll(store)).containsExactly(3, 4);
            assertThat(store.objects.keySet()).isEqualTo(history.neededKeys(store));
            return crashing;
        });
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aStalledPrunerSparesBackupsThatWereMadeMeanwhile(long seed) throws IOException {
        History history = History.randomWithKey(seed, 5);
        atEveryCall(history, 3, (store, call) -> {
            MemoryObjects stalling = store.stallingAt(call, () -> {
                history.backUp(store, 3);
                history.keep(store, 1);
                history.backUp(store, 4);
            });
            mayFail(() -> history.keep(stalling, 1));
            assertThat(history.checkAll(store)).contains(stalling.eventHappened() ? 4 : 2);
            return stalling;
        });
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aBackupSurvivesTheRemovalOfItsBaseAtAnyMoment(long seed) throws IOException {
        History history = History.randomWithKey(seed, 3);
        atEveryCall(history, 2, (store, call) -> {
            Pruner pruner = history.pruner(store);
            MemoryObjects stalling = store.stallingAt(call, () -> pruner.remove(List.of(History.name(1))));
            history.backUp(stalling, 2);
            assertThat(history.checkAll(store)).contains(0, 2);
            return stalling;
        });
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aStalledWriterNeverHarmsTheBackupThatOvertookIt(long seed) throws IOException {
        History history = History.randomWithKey(seed, 3);
        atEveryCall(history, 1, (store, call) -> {
            MemoryObjects stalling = store.stallingAt(call, () -> {
                history.backUp(store, 2);
                history.keep(store, 1);
            });
            mayFail(() -> history.backUp(stalling, 1));
            history.keep(store, 1);
            assertThat(history.checkAll(store)).containsExactly(stalling.eventHappened() ? 2 : 1);
            return stalling;
        });
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aCrashedRestoreResumesWithoutWritingABlockTwice(long seed) throws IOException {
        History history = History.randomWithKey(seed, 4);
        byte[] wanted = history.snapshots.get(3);
        byte[] held = Arrays.copyOf(history.snapshots.getFirst(), wanted.length);
        Optional<BackupName> base = Optional.of(History.name(0));
        atEveryCall(history, 4, (store, call) -> {
            long whole =
                    history.restore(store, 3, new MemoryContent(held), base).transferredBytes();
            MemoryContent volume = new MemoryContent(held);
            MemoryObjects crashing = store.crashingAt(call);
            mayFail(() -> history.restore(crashing, 3, volume, base));
            history.restore(store, 3, volume, base);
            assertThat(Arrays.mismatch(volume.flushed, wanted)).isEqualTo(-1);
            assertThat(volume.writtenBytes).isEqualTo(whole);
            return crashing;
        });
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aHeldBackupOutlivesPruningAndRemovalAtAnyMoment(long seed) throws IOException {
        History history = History.randomWithKey(seed, 4);
        atEveryCall(history, 3, (store, call) -> {
            MemoryObjects stalling = store.stallingAt(call, () -> {
                history.keep(store, 1);
                assertThat(history.checkAll(store)).containsExactly(0, 2);
                assertThat(history.pruner(store).remove(List.of(History.name(0))))
                        .as("the space is free")
                        .isFalse();
            });
            BackupHold hold = new BackupHold(history.open(store), History.name(0), "0b6f");
            hold.renew(History.NOW);
            Manifest manifest = history.open(store).manifest(History.name(0));
            MemoryContent volume = new MemoryContent(new byte[history.snapshots.getFirst().length]);
            new BackupReader(history.open(stalling), manifest, new CopyProgress()).restore(volume, Optional.empty());
            assertThat(volume.flushed).isEqualTo(history.snapshots.getFirst());
            hold.release();
            history.keep(store, 1);
            assertThat(history.checkAll(store)).containsExactly(2);
            assertThat(store.objects.keySet()).isEqualTo(history.neededKeys(store));
            return stalling;
        });
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void whatADeletedVolumeLeftUnfinishedIsRemoved(long seed) throws IOException {
        History history = History.randomWithKey(seed, 2);
        for (int complete = 0; complete < 2; complete++) {
            int next = complete;
            atEveryCall(history, complete, (store, call) -> {
                MemoryObjects crashing = store.crashingAt(call);
                mayFail(() -> history.backUp(crashing, next));
                mayFail(() -> history.pruner(store.crashingAt(call)).removeUnfinished());
                history.pruner(store).removeUnfinished();
                assertThat(history.checkAll(store)).hasSizeBetween(next, next + 1);
                assertThat(store.objects.keySet()).isEqualTo(history.neededKeys(store));
                return crashing;
            });
        }
    }
}
