package io.stowage.cli.command;

import io.stowage.admin.UserError;
import io.stowage.cli.output.TerminalProgress;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.util.Objects;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code --yes} of a command that deletes or loses something, and the question that it answers. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ConfirmationOption {
    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Option(names = "--yes", description = "Go ahead without being asked.")
    private boolean yes;

    boolean given() {
        return yes;
    }

    /** Asks at a terminal. Without a terminal it goes ahead. */
    void ask(String consequence, String word) throws IOException {
        if (TerminalProgress.hasTerminal()) {
            require(consequence, word);
        }
    }

    /** Asks at a terminal. Without a terminal it fails, unless {@code --yes} was given. */
    void require(String consequence, String word) throws IOException {
        if (!yes) {
            spec.commandLine().getErr().println(consequence);
            require(word);
        }
    }

    /** Like {@link #require(String, String)}, for a command that has printed the consequence itself. */
    void require(String word) throws IOException {
        if (yes) {
            return;
        }
        if (!TerminalProgress.hasTerminal()) {
            throw new UserError("nothing was changed; pass --yes to go ahead");
        }
        PrintWriter err = spec.commandLine().getErr();
        err.print("Type " + word + " to go ahead: ");
        err.flush();
        String answer = new BufferedReader(new InputStreamReader(System.in, Charset.defaultCharset())).readLine();
        if (!Objects.requireNonNullElse(answer, "").strip().equals(word)) {
            throw new UserError("nothing was changed");
        }
    }
}
