package io.stowage.cli.command;

import io.stowage.admin.UserError;
import io.stowage.cli.output.OutputOption;
import io.stowage.crds.Sizes;
import io.stowage.store.StoredReplica;
import io.stowage.store.check.CheckReport;
import io.stowage.store.check.FileCheck;
import io.stowage.store.check.Problem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code stowage pool check}. */
@Command(
        name = "check",
        description = "Check a pool's file or device while no agent has it open. It only reads, and needs no cluster.",
        footer = "%nExit status: 0 if the pool is sound, 3 if it has problems, 1 if it could not be checked.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class CheckPoolCommand implements Callable<Integer> {
    private static final int PROBLEMS_FOUND = 3;

    @Spec
    private CommandSpec spec;

    @Mixin
    OutputOption output = new OutputOption();

    @Parameters(paramLabel = "PATH", description = "The pool's file or block device.")
    Path path;

    @Option(names = "--data", description = "Also read all data, and verify each block's checksum.")
    boolean data;

    @Option(
            names = "--scratch-dir",
            paramLabel = "DIR",
            description = "The scratch directory of an agent that was killed, to check its last changes too.")
    @Nullable
    Path scratchDir;

    /** The output for programs. */
    record Result(
            String path,
            boolean sound,
            CheckReport.@Nullable Summary pool,
            Map<Problem.Kind, Long> problemCounts,
            List<Problem> problems,
            List<String> notes) {}

    @Override
    public Integer call() throws IOException {
        if (scratchDir != null && !Files.isDirectory(scratchDir)) {
            throw new UserError("--scratch-dir " + scratchDir + " is not a directory");
        }
        CheckReport report = FileCheck.run(path, data, scratchDir);
        Result result = new Result(
                path.toString(),
                report.isSound(),
                report.summary(),
                report.counts(),
                report.problems(),
                report.notes());
        output.print(spec.commandLine().getOut(), result, () -> text(report));
        return report.isSound() ? 0 : PROBLEMS_FOUND;
    }

    private String text(CheckReport report) {
        List<String> lines = new ArrayList<>();
        if (report.summary() != null) {
            lines.addAll(describe(report.summary()));
        }
        report.notes().forEach(note -> lines.add("Note:      " + note));
        report.counts().forEach((kind, count) -> {
            lines.add("\n" + kind + " (" + count + ")");
            report.problems().stream()
                    .filter(problem -> problem.kind() == kind)
                    .forEach(problem -> lines.add("  " + problem.message()));
            if (count > CheckReport.LISTED_PER_KIND_MAX) {
                lines.add("  and " + (count - CheckReport.LISTED_PER_KIND_MAX) + " more");
            }
        });
        long total =
                report.counts().values().stream().mapToLong(Long::longValue).sum();
        lines.add("\n" + path
                + (total == 0 ? " is sound." : " has " + total + (total == 1 ? " problem." : " problems.")));
        return String.join("\n", lines).stripLeading() + "\n";
    }

    private List<String> describe(CheckReport.Summary pool) {
        String left = switch (pool.left()) {
            case CLOSED -> "closed cleanly";
            case KILLED -> "not closed; checked with its scratch";
            case POWER_CUT -> "not closed; checked as after a power cut";
        };
        String verified = data
                ? size(pool.verifiedBlocks()) + " verified, " + pool.unsureBlocks() + " blocks unsure after a crash"
                : "not read; add --data to verify it";
        return List.of(
                "Pool:      " + pool.poolId() + ", " + Sizes.approximate(pool.sizeBytes()) + ", " + left,
                "Replicas:  " + pool.replicas() + " with snapshots, and " + pool.retiredMaps() + " being freed",
                "Metadata:  " + size(pool.metadataBlocks()),
                "Data:      " + size(pool.dataBlocks()) + ", " + verified);
    }

    private static String size(long blocks) {
        return Sizes.approximate(blocks * StoredReplica.BLOCK_BYTES);
    }
}
