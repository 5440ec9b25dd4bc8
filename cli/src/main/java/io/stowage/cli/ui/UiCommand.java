package io.stowage.cli.ui;

import picocli.CommandLine.Command;

@Command(description = "Serve a web page.")
public final class UiCommand {}
