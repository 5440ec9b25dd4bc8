package io.stowage.cli.verbs;

import io.stowage.cli.output.Progress;
import io.stowage.cli.output.UserError;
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
final class Confirmation {
    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Option(names = "--yes", description = "Go ahead without being asked.")
    boolean yes;

    /** Asks at a terminal. A script goes ahead. */
    void ask(String consequence, String word) throws IOException {
        if (Progress.hasTerminal()) {
            require(consequence, word);
        }
    }

    /** Asks at a terminal. A script needs {@code --yes}. */
    void require(String consequence, String word) throws IOException {
        if (!yes) {
            spec.commandLine().getErr().println(consequence);
            require(word);
        }
    }

    /** The same, for a command that has told the consequence itself. */
    void require(String word) throws IOException {
        if (yes) {
            return;
        }
        if (!Progress.hasTerminal()) {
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
