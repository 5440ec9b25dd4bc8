package io.stowage.csi.node.host;

import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.csi.node.host.Programs.Result;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The node's own operating system, reached through its first process. */
public final class Host {
    private static final Duration QUESTION_TIMEOUT = Duration.ofSeconds(5);
    private static final List<String> PROGRAM_DIRECTORIES =
            List.of("usr/local/sbin", "usr/local/bin", "usr/sbin", "usr/bin", "sbin", "bin", "opt/bin");

    private final Programs programs;
    private final Path ourRoot;

    /** @param ourRoot where /proc and /sys are */
    public Host(Programs programs, Path ourRoot) {
        this.programs = programs;
        this.ourRoot = ourRoot;
    }

    Path root() {
        return ourRoot.resolve("proc/1/root");
    }

    /** Empty if the host has no such program. */
    Optional<Command> command(String program, String... arguments) {
        return PROGRAM_DIRECTORIES.stream()
                .map(directory -> directory + "/" + program)
                // Don't follow links: an absolute one would resolve in the container's root, not the host's.
                .filter(path -> Files.exists(root().resolve(path), LinkOption.NOFOLLOW_LINKS))
                .findFirst()
                .map(path -> {
                    List<String> all = new ArrayList<>(List.of("nsenter", "--target=1", "--mount", "--", "/" + path));
                    all.addAll(List.of(arguments));
                    return Command.of(all);
                });
    }

    Optional<Result> run(String program, String... arguments) {
        return command(program, arguments).map(programs::run);
    }

    void loadIscsiModule() {
        Path transport = ourRoot.resolve("sys/class/iscsi_transport/tcp");
        if (Files.exists(transport)) {
            return;
        }
        String attempt = run("modprobe", "iscsi_tcp").map(Result::describe).orElse("the node has no modprobe");
        if (!Files.exists(transport)) {
            throw Refusal.precondition("the node's kernel lacks the module iscsi_tcp. Install the package with its"
                    + " modules (on Ubuntu, linux-modules-extra-$(uname -r)) and run 'modprobe iscsi_tcp', or use a"
                    + " node image that has it (" + attempt + ")");
        }
    }

    /** Also asks logind, because the kubelet delays a shutdown to stop its pods before systemd reports "stopping". */
    public boolean shuttingDown() {
        String logind = "org.freedesktop.login1";
        return ask("systemctl", "is-system-running").equals("stopping")
                || ask(
                                "busctl",
                                "get-property",
                                logind,
                                "/org/freedesktop/login1",
                                logind + ".Manager",
                                "PreparingForShutdown")
                        .equals("b true");
    }

    private String ask(String program, String... arguments) {
        try {
            return command(program, arguments)
                    .map(command -> programs.run(command.within(QUESTION_TIMEOUT))
                            .output()
                            .strip())
                    .orElse("");
        } catch (Refusal _) {
            return "";
        }
    }
}
