package io.stowage.cli.migration;

import picocli.CommandLine.Command;

@Command(description = "Move a claim.")
public final class MigrateCommand {}
