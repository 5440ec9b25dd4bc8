package io.stowage.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Repo;
import io.stowage.e2e.fixture.Tags;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the script of a migration copies, and which differences its comparison finds. */
@Tag(Tags.ROOT)
class CopyScriptTest {
    private static final Path SCRIPT =
            Repo.root().resolve("admin/src/main/resources/io/stowage/admin/migration/copy-volume.sh");

    @TempDir
    Path old;

    @TempDir
    Path fresh;

    @BeforeEach
    void plant() {
        Exec.of("bash", "-ec", ForeignVolumes.PLANT, "plant", old).ok();
    }

    @ParameterizedTest
    @ValueSource(strings = {"user:rsync.%stat", "user:a/system.b"})
    void attributesThatRsyncWouldLeaveOutAreCopiedAndCompared(String name) throws IOException {
        Files.setAttribute(old.resolve("program"), name, new byte[] {1});
        run("copy").ok();
        assertThat(Files.getAttribute(fresh.resolve("program"), name)).isEqualTo(new byte[] {1});

        Files.setAttribute(fresh.resolve("program"), name, new byte[] {2});
        assertThat(run("verify").refusal()).contains("differs", "program");
    }

    @Test
    void theAttributeThatXfsAddsForAnAclIsNoDifference() {
        run("copy").ok();
        change("""
            tar -cf program.tar --format=pax --pax-option=SCHILY.xattr.trusted.SGI_ACL_FILE:=acl program
            tar -xf program.tar --xattrs --xattrs-include='*'
            rm program.tar
            """);
        assertThat(OldClaim.fingerprintOf(fresh)).isNotEqualTo(OldClaim.fingerprintOf(old));
        run("verify").ok();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "printf X | dd of=sparse conv=notrunc; touch -r \"$0/sparse\" sparse",
                "cp -a link apart; mv apart link",
                "ln -sfn /elsewhere dangling; chown -h 1234:5678 dangling; touch -hr \"$0/dangling\" dangling",
                "touch -d '2001-02-03 04:05:06.788' link",
                "chmod u-s program",
                "chown 1 .",
                "rm fifo",
                "rm ./-n*",
                "touch extra"
            })
    void aDifferenceIsFoundAndAnotherCopyMendsIt(String damage) {
        run("copy").ok();
        change(damage);
        assertThat(run("verify").refusal()).contains("the copy differs");

        run("copy").ok();
        assertThat(OldClaim.fingerprintOf(fresh)).isEqualTo(OldClaim.fingerprintOf(old));
    }

    /** Runs in the copy, and hides the change of its directory's time. $0 is the original. */
    private void change(String script) {
        Exec.of("bash", "-ec", script + "\ntouch -r \"$0\" .", old).in(fresh).ok();
    }

    private Exec.Result run(String task) {
        return Exec.of("bash", SCRIPT, task, "files", old, fresh).run();
    }
}
