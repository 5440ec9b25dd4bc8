package io.stowage.crds;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScheduleTest {
    /** A Tuesday. */
    private static final Instant NOW = Instant.parse("2026-12-01T00:10:00Z");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            @every 24h                        |                  | 2026-12-02T00:00:00Z
            @every 1h30m                      |                  | 2026-12-01T01:30:00Z
            0h15m0s                           |                  | 2026-12-01T00:15:00Z
            @DAILY                            | Asia/Tokyo       | 2026-12-01T15:00:00Z
            30 2 * * *                        | Europe/Berlin    | 2026-12-01T01:30:00Z
            CRON_TZ=America/New_York 0 3 * * * | Europe/Berlin   | 2026-12-01T08:00:00Z
            TZ=UTC 0 0/6 * * ?                |                  | 2026-12-01T06:00:00Z
            0 22 ? * WED-FRI                  |                  | 2026-12-02T22:00:00Z
            0 4 * * sat-sun                   |                  | 2026-12-05T04:00:00Z
            0 4 * * SUN-MON                   |                  | 2026-12-06T04:00:00Z
            0 4 * * 0-1                       |                  | 2026-12-06T04:00:00Z
            0 22-0/2 * * fri-tue              |                  | 2026-12-01T22:00:00Z
            0 0 1 nov-feb *                   |                  | 2027-01-01T00:00:00Z
            0 0 29 feb *                      |                  | 2028-02-29T00:00:00Z
            """)
    void itIsReadAsOtherSchedulersReadIt(String schedule, String zone, Instant next) {
        assertThat(Schedule.parse(schedule, zone == null ? "" : zone).after(NOW))
                .contains(next);
    }

    @Test
    void anUnknownZoneIsNamed() {
        assertThatThrownBy(() -> Schedule.parse("CRON_TZ=Mars/Olympus @daily"))
                .hasMessageContaining("time zone", "Mars/Olympus");
    }

    @ParameterizedTest
    @CsvSource({"720h0m0s,PT720H", "4w,PT672H", "1d12h,PT36H"})
    void anAgeMayHaveSeveralUnits(String age, Duration expected) {
        assertThat(new Retention(0, age, 0).ageLimit()).contains(expected);
    }

    @Test
    void aBucketMayCarryItsRegionAndAnEndpointLackItsScheme() {
        BackupPlace place = new BackupPlace("s3://backups@eu-west-1/east/", "s3.example.com:9000", "", "keys", "");
        place.validate();
        assertThat(place.normalized())
                .isEqualTo(
                        new BackupPlace("s3://backups/east/", "https://s3.example.com:9000", "eu-west-1", "keys", ""));
    }

    /** The API server takes all of these, so a policy would be idle if the operator did not. */
    @Test
    void everyKindOfFieldIsUnderstood() {
        Random random = new Random(1);
        List<List<String>> values = List.of(
                List.of("0", "07", "59"),
                List.of("0", "9", "23"),
                List.of("1", "15", "28"),
                List.of("1", "12", "MAR"),
                List.of("0", "3", "7", "sun", "Sat"));
        List<String> steps = List.of("59", "23", "31", "12", "7");
        for (int i = 0; i < 400; i++) {
            String schedule = IntStream.range(0, 5)
                    .mapToObj(field -> {
                        Supplier<String> value = () -> values.get(field)
                                .get(random.nextInt(values.get(field).size()));
                        Supplier<String> item = () -> List.of("*", "?", value.get(), value.get() + "-" + value.get())
                                        .get(random.nextInt(4))
                                + List.of("", "", "/1", "/2", "/" + steps.get(field))
                                        .get(random.nextInt(5));
                        return random.nextInt(3) == 0 ? item.get() + "," + item.get() : item.get();
                    })
                    .collect(Collectors.joining(" "));
            assertThat(Schedule.parse(schedule).after(NOW)).as(schedule).isPresent();
        }
    }
}
