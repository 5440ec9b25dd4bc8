package io.stowage.e2e.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** libiscsi's conformance suite, on a volume with three replicas. */
@Tag(Tags.LIBISCSI)
class ConformanceTest {
    private static final int PASSED_BY_TGT = 172;
    /** Tests that no conforming target passes; docs/internals/iscsi.md says why. */
    private static final List<String> WRONG_TESTS =
            List.of("FAIL ALL.GetLBAStatus.UnmapSingle", "FAIL ALL.iSCSITMF.LUNResetSimpleAsync");

    @Test
    void passesMoreThanTgtAndFailsNoValidTest(@TempDir Path dir) {
        try (TestCluster cluster = TestCluster.up(dir.resolve("cluster"), 3, "2Gi")) {
            cluster.create("conformance", "1Gi", 3);
            String report = Exec.of(Repo.tool("conformance"), cluster.attach("conformance", "node-1"))
                    .timeout(Duration.ofMinutes(20))
                    .run()
                    .out();

            assertThat(report.lines().filter(line -> line.startsWith("FAIL"))).isSubsetOf(WRONG_TESTS);
            Matcher counts = Pattern.compile("conformance: (\\d+) passed, \\d+ failed, \\d+ skipped")
                    .matcher(report);
            assertThat(counts.find()).as(report).isTrue();
            System.out.println(counts.group());
            assertThat(Integer.parseInt(counts.group(1))).as(report).isGreaterThan(PASSED_BY_TGT);
            assertThat(cluster.stowage("volume", "scrub", "conformance").ok())
                    .endsWith(" 0 blocks repaired, 0 unrecoverable");
        }
    }
}
