package io.stowage.cli.option;

import java.nio.file.Path;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;

/** The options of the root command, as its subcommands see them. */
public interface RootOptions {
    /** The directory that {@code --local} or {@code STOWAGE_LOCAL} names. */
    Optional<Path> localDir();

    static Optional<Path> localDirOf(CommandSpec subcommand) {
        return ((RootOptions) subcommand.root().userObject()).localDir();
    }
}
