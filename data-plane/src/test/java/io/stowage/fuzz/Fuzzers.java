package io.stowage.fuzz;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.stowage.backup.BackupFuzzer;
import io.stowage.iscsi.LoginFuzzer;
import io.stowage.iscsi.PduFuzzer;
import io.stowage.replica.FramesFuzzer;
import io.stowage.scsi.CdbFuzzer;
import io.stowage.store.MetadataFuzzer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** Jazzer's entry point for every target. {@code scripts/fuzz} runs it. */
public final class Fuzzers {
    static final Map<String, Supplier<FuzzTarget>> TARGETS = new TreeMap<>(Map.of(
            "backups",
            BackupFuzzer::new,
            "pdus",
            PduFuzzer::new,
            "login",
            LoginFuzzer::new,
            "cdbs",
            CdbFuzzer::new,
            "frames",
            FramesFuzzer::new,
            "metadata",
            MetadataFuzzer::new));

    private static FuzzTarget target;

    private Fuzzers() {}

    /** Prints the targets' names; or, given a name and a folder, writes that target's seeds there. */
    public static void main(String[] arguments) throws IOException {
        if (arguments.length == 0) {
            TARGETS.keySet().forEach(System.out::println);
            return;
        }
        fuzzerInitialize(arguments);
        List<byte[]> seeds = target.seeds();
        for (int i = 0; i < seeds.size(); i++) {
            Files.write(Path.of(arguments[1], "seed-" + i), seeds.get(i));
        }
    }

    public static void fuzzerInitialize(String[] arguments) {
        logOnly(Level.OFF);
        target = TARGETS.get(arguments[0]).get();
    }

    public static void fuzzerTestOneInput(byte[] input) {
        target.run(input);
    }

    /** Returns the level that was set. */
    static Level logOnly(Level level) {
        Logger ours = (Logger) LoggerFactory.getLogger("io.stowage");
        Level before = ours.getLevel();
        ours.setLevel(level);
        return before;
    }
}
