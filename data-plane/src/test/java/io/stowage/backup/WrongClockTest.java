package io.stowage.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Series;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A backup each day, kept for three days, under a wall clock that is sometimes wrong. */
class WrongClockTest {
    private static final Instant START = Instant.parse("2026-12-01T00:00:00Z");
    private static final Pruner.Retention THREE_DAYS = new Pruner.Retention(0, Duration.ofDays(3));

    private final History history = History.random(1, 12);
    private final MemoryObjects store = new MemoryObjects();
    private final Repository repository = new Repository(store, Keyring.NONE);

    @ParameterizedTest
    @CsvSource({"365,1", "365,3", "-365,1", "-20000,3", "2,2"})
    void eachBackupStaysForItsTimeAndTheLastIsTheNewest(int errorDays, int wrongBackups) throws IOException {
        for (int day = 0; day < 12; day++) {
            boolean wrong = day >= 4 && day < 4 + wrongBackups;
            BackupName name = backUp(day, moment(day, wrong ? errorDays : 0));

            assertThat(keptDays()).hasSize(Math.min(day + 1, 4)).endsWith(day);
            assertThat(repository.find("data", "", "")).isEqualTo(name);
            assertThat(store.objects.keySet()).isEqualTo(history.neededKeys(store));
        }
        assertThat(repository.moment(repository.find("data", "", "")).takenAt())
                .isEqualTo(START.plus(Duration.ofDays(11)));
    }

    @Test
    void aPolicyThatStartsItsCountAgainStillExpiresTheOldBackups() throws IOException {
        for (int day = 0; day < 8; day++) {
            Manifest.Moment moment = moment(day, 0);
            long uptime = Duration.ofDays(day < 3 ? 100 + day : day - 3).toMillis();
            backUp(day, new Manifest.Moment(moment.takenAt(), moment.serial(), OptionalLong.of(uptime)));
            assertThat(keptDays()).hasSize(day < 7 ? Math.min(day + 1, 5) : 4);
        }
    }

    @Test
    void backupsOfTheFirstReleaseExpireAndOneInTheFutureIsPassed() throws IOException {
        for (int day = 0; day < 4; day++) {
            backUp(day, Manifest.Moment.dated(moment(day, day == 3 ? 365 : 0).takenAt()));
        }
        backUp(4, moment(4, 0));
        assertThat(keptDays()).containsExactly(0, 1, 2, 3, 4);
        for (int day = 5; day < 9; day++) {
            backUp(day, moment(day, 0));
        }
        assertThat(keptDays()).containsExactly(5, 6, 7, 8);
    }

    @Test
    void aSecondAttemptKeepsItsIdAndAnOlderSnapshotIsStillRefused() throws IOException {
        backUp(0, moment(0, 365));
        BackupName first = choose(History.SERIES, moment(2, 0));
        store.put(History.SERIES.unfinished() + first.id(), BackupIds.marker(moment(2, 0)));

        assertThat(backUp(2, moment(2, 0))).isEqualTo(first);
        assertThat(backUp(2, moment(2, 0))).isEqualTo(first);
        assertThatThrownBy(() -> backUp(1, moment(1, 0))).isInstanceOf(BackupWriter.SupersededException.class);
        assertThat(keptDays()).containsExactly(0, 2);
    }

    @Test
    void aBackupThatWasAbandonedInTheFutureDoesNotStopPruning() throws IOException {
        backUp(0, moment(0, 0));
        String id = choose(History.SERIES, moment(1, 365)).id();
        store.put(History.SERIES.unfinished() + id, BackupIds.marker(moment(1, 365)));

        backUp(5, moment(5, 0));

        assertThat(keptDays()).containsExactly(5);
        assertThat(store.objects.keySet()).isEqualTo(history.neededKeys(store));
    }

    @Test
    void theNewestOfTwoPoliciesIsNotTheOneWithTheLatestDate() throws IOException {
        BackupName ahead = backUp(0, moment(0, 365));
        BackupName later = choose(new Series("data", History.SERIES.volumeId(), "weekly"), moment(1, 0));
        history.backUp(store, 1, later, moment(1, 0));

        assertThat(repository.find("data", "", "")).isEqualTo(later);
        assertThat(repository.newer(later, ahead, moment(0, 0).serial())).isTrue();
        assertThat(repository.newer(ahead, later, moment(1, 0).serial())).isFalse();
    }

    @Test
    void aStandbyGoesOnAfterTheBackupFromTheFutureWasDeleted() throws IOException {
        BackupName earlier = backUp(0, moment(0, 0));
        BackupName applied = backUp(1, moment(1, 365));
        history.pruner(store).remove(List.of(applied));
        long serial = moment(1, 365).serial();

        assertThat(repository.newer(earlier, applied, serial)).isFalse();
        assertThat(repository.newer(backUp(2, moment(2, 0)), applied, serial)).isTrue();
    }

    private static Manifest.Moment moment(int day, int errorDays) {
        return new Manifest.Moment(
                START.plus(Duration.ofDays(day + errorDays)),
                3L * day + 1,
                OptionalLong.of(Duration.ofDays(day).toMillis()));
    }

    private BackupName choose(Series series, Manifest.Moment moment) throws IOException {
        return BackupIds.choose(repository, series, moment, moment.takenAt());
    }

    private BackupName backUp(int day, Manifest.Moment moment) throws IOException {
        BackupName name = choose(History.SERIES, moment);
        history.backUp(store, day, name, moment);
        history.pruner(store).prune(THREE_DAYS, Set.of());
        return name;
    }

    private List<Integer> keptDays() throws IOException {
        List<Integer> days = new ArrayList<>();
        for (BackupName name : repository.list("")) {
            days.add(Integer.parseInt(repository.manifest(name).origin().snapshotId()));
        }
        return days;
    }
}
