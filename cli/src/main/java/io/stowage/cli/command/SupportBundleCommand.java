package io.stowage.cli.command;

import picocli.CommandLine.Command;

@Command(description = "Write an archive.")
public final class SupportBundleCommand {}
