package io.stowage.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The archive, used by someone who cannot write to it and whose environment names no JDK. */
@Tag(Tags.ROOT)
@Tag(Tags.SLOW)
class ArchiveTest {
    private static final int NOBODY = 65_534;
    private static final String VERSION = "stowage " + Fixtures.currentVersion();

    private static Path dir;
    private static Path home;
    private static Archive archive;

    /** Not in a {@code @TempDir}, which is inside the repository. */
    @BeforeAll
    static void unpack() throws IOException {
        dir = Files.createTempDirectory(Path.of("/var/tmp"), "stowage-archive");
        Files.setPosixFilePermissions(dir, PosixFilePermissions.fromString("rwxr-xr-x"));
        home = Files.setAttribute(Files.createDirectory(dir.resolve("home")), "unix:uid", NOBODY);
        archive = Archive.unpackInto(dir.resolve("My Programs"));
    }

    @AfterAll
    static void delete() {
        Exec.of("rm", "-rf", dir).ok();
    }

    @Test
    void runsTheDemoWithItsClassCaches() throws IOException {
        // An agent with -Xshare:on would get no cache, so each JVM logs where its classes come from.
        Path logs = Files.setAttribute(Files.createDirectory(dir.resolve("classes")), "unix:uid", NOBODY);
        String output = stranger("STOWAGE_JAVA_OPTS=-Xlog:class+load:file=" + logs + "/%p.log", archive.launcher())
                .args("demo", "--size", "16m", "--time", "1s", "--dir", home)
                .timeout(Duration.ofMinutes(10))
                .ok();

        assertThat(output).containsSubsequence("3 replicas ", "kill -9", "Nothing was lost");
        assertThat(home).isEmptyDirectory();
        assertThat(logs.toFile().listFiles())
                .as("the command, the control plane, three agents and a restarted one")
                .hasSize(6)
                .allMatch(log -> Exec.read(log.toPath()).contains("io.stowage.cli.Main source: shared objects file"));
    }

    @Test
    void tellsTheProgramTheNameOfTheLinkThatWasCalled() throws IOException {
        Path link = Files.createSymbolicLink(
                dir.resolve("kubectl-stowage"), archive.launcher().resolveSibling("kubectl-stowage"));
        for (Path name : new Path[] {link, archive.launcher().resolveSibling("kubectl_complete-stowage")}) {
            assertThat(stranger("STOWAGE_JAVA_OPTS=-XshowSettings:properties", name, "--version")
                            .run()
                            .err())
                    .contains("stowage.invokedAs = " + name.getFileName() + "\n")
                    .contains("java.home = " + archive.home().resolve("jre"))
                    .doesNotContain(System.getProperty("java.home"), Repo.root() + "/");
        }
    }

    @Test
    void runsQuietlyWhenItsClassCacheIsStaleDamagedOrMissing() throws IOException {
        Exec.of("cp", "-a", archive.home(), dir.resolve("copy")).ok();
        var copy = new Archive(dir.resolve("copy"));
        Path jar = copy.home().resolve("stowage.jar");
        FileTime built = Files.getLastModifiedTime(jar);

        Files.setLastModifiedTime(jar, FileTime.from(Instant.now()));
        assertRuns(copy);
        Files.setLastModifiedTime(jar, built);
        Exec.of("truncate", "--size=1M", copy.classCache()).ok();
        assertRuns(copy);
        Files.copy(jar, copy.classCache(), StandardCopyOption.REPLACE_EXISTING);
        assertRuns(copy);
        Files.delete(copy.classCache());
        assertRuns(copy);
    }

    private static void assertRuns(Archive copy) {
        Exec.Result result = stranger(copy.launcher(), "--version").run();
        assertThat(result.ok()).isEqualTo(VERSION);
        assertThat(result.err()).isEmpty();
    }

    private static Exec stranger(Object... command) {
        return Exec.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups")
                .args("env", "-i", "PATH=/usr/bin:/bin", "HOME=" + home)
                .args(command)
                .in(home);
    }
}
