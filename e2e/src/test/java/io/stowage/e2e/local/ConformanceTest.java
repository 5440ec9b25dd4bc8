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
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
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

    @TempDir
    static Path dir;

    private static TestCluster cluster;

    @BeforeAll
    static void up() {
        cluster = TestCluster.up(dir.resolve("cluster"), 3, "3Gi");
    }

    @AfterAll
    static void down() {
        cluster.close();
    }

    @Test
    void passesMoreThanTgtAndFailsNoValidTest() {
        cluster.create("plain", "1Gi", 3);

        assertPasses("plain", Exec.of(Repo.tool("conformance"), cluster.attach("plain", "node-1")));
    }

    /** The first session is at a forwarder. Multipath, reservation and reset tests have their second at the target's node. */
    @Test
    void aSharedVolumePassesAcrossTwoNodes() {
        cluster.call("volume", "create", "shared", "--size", "1Gi", "--shared").ok();
        String atTarget = cluster.attach("shared", "node-1");

        String report = assertPasses(
                "shared",
                Exec.of(Repo.tool("conformance"), cluster.attach("shared", "node-2"))
                        .env("SECOND_URL", atTarget));

        assertThat(report).doesNotContainPattern("skip ALL.(MultipathIO|Prin|Prout|Reserve6|CompareAndWrite)");
    }

    private static String assertPasses(String volume, Exec suite) {
        String report = suite.timeout(Duration.ofMinutes(20)).run().out();
        assertThat(report.lines().filter(line -> line.startsWith("FAIL"))).isSubsetOf(WRONG_TESTS);
        Matcher counts = Pattern.compile("conformance: (\\d+) passed, \\d+ failed, \\d+ skipped")
                .matcher(report);
        assertThat(counts.find()).as(report).isTrue();
        System.out.println(volume + " " + counts.group());
        assertThat(Integer.parseInt(counts.group(1))).as(report).isGreaterThan(PASSED_BY_TGT);
        assertThat(cluster.stowage("volume", "scrub", volume).ok()).endsWith(" 0 blocks repaired, 0 unrecoverable");
        return report;
    }
}
