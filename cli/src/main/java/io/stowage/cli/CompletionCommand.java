package io.stowage.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(description = "Print the script that completes commands and options: source <(stowage completion bash)")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class CompletionCommand implements Runnable {
    /** Cobra's directives, which kubectl expects on the last line. */
    private static final String OFFER_FILES = ":0";

    private static final String OFFER_NO_FILES = ":4";

    /** The same script works in both shells. */
    @SuppressWarnings("IdentifierName") // Lower case, as users type them.
    enum Shell {
        bash,
        zsh
    }

    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "SHELL", description = "One of: ${COMPLETION-CANDIDATES}.")
    Shell shell;

    @Override
    public void run() {
        PrintWriter out = spec.commandLine().getOut();
        out.print(AutoComplete.bash("stowage", Main.commandLine().setCommandName("stowage")));
        out.flush();
    }

    /** kubectl passes the words after the plugin's name. The last is the one being typed, and may be empty. */
    static List<String> forKubectl(String... typed) {
        String[] words = typed.length == 0 ? new String[] {""} : typed;
        String last = words[words.length - 1];
        List<CharSequence> endings = new ArrayList<>();
        AutoComplete.complete(
                Main.commandLine(words).getCommandSpec(),
                words,
                words.length - 1,
                last.length(),
                last.length(),
                endings);
        List<String> lines = new ArrayList<>(endings.stream()
                .map(ending -> last + ending)
                .distinct()
                .sorted()
                .toList());
        lines.add(lines.isEmpty() ? OFFER_FILES : OFFER_NO_FILES);
        return lines;
    }
}
