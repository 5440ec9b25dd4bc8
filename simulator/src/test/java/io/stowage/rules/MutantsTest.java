package io.stowage.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.util.JavacTask;
import io.stowage.simulator.scenarios.Trap;
import io.stowage.simulator.world.Fault;
import io.stowage.store.StoreTraps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each mutant of scripts/mutants.sh still applies to the code. Whether the simulator finds it is left to scripts/mutate,
 * which takes too long for every build.
 */
class MutantsTest {
    /** Prints each mutant's name, faults and edits, with U+001F after each field and U+001E after each mutant. */
    private static final String LIST_MUTANTS = """
            set -eu
            faults=
            under() { faults=$*; }
            mutant() { printf '%s\\037' "$1" "$faults" "${@:2}"; printf '\\036'; faults=; }
            source scripts/mutants.sh
            """;

    private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();

    /** Shared, since opening the libraries takes longer than compiling a class. */
    private static final StandardJavaFileManager FILES = COMPILER.getStandardFileManager(null, null, UTF_8);

    record Edit(Path file, String text, String replacement) {}

    record Mutant(String name, List<String> faults, List<String> editFields) {
        List<Edit> edits() {
            assertThat(editFields.size() % 3)
                    .as("arguments of %s beyond its last whole edit", name)
                    .isZero();
            List<Edit> edits = new ArrayList<>();
            for (int i = 0; i < editFields.size(); i += 3) {
                edits.add(new Edit(sourceOf(editFields.get(i)), editFields.get(i + 1), editFields.get(i + 2)));
            }
            return edits;
        }

        @Override
        public String toString() {
            return name;
        }
    }

    static List<Mutant> mutants() throws IOException, InterruptedException {
        Process bash = new ProcessBuilder("bash", "-c", LIST_MUTANTS)
                .directory(Sources.REPOSITORY.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(bash.getInputStream().readAllBytes(), UTF_8);
        assertThat(bash.waitFor()).as("%s", output).isZero();
        return Stream.of(output.split("\037\036"))
                .map(mutant -> List.of(mutant.split("\037", -1)))
                .map(fields -> new Mutant(fields.get(0), words(fields.get(1)), fields.subList(2, fields.size())))
                .toList();
    }

    @AfterAll
    static void closeFiles() throws IOException {
        FILES.close();
    }

    @ParameterizedTest
    @MethodSource("mutants")
    void appliesAndCompiles(Mutant mutant) throws IOException {
        Map<Path, String> mutated = new LinkedHashMap<>();
        for (Edit edit : mutant.edits()) {
            String source = mutated.containsKey(edit.file()) ? mutated.get(edit.file()) : Files.readString(edit.file());
            int first = source.indexOf(edit.text());
            assertThat(first >= 0 && first == source.lastIndexOf(edit.text()))
                    .as("%s: %s has '%s' exactly once", mutant, edit.file().getFileName(), edit.text())
                    .isTrue();
            mutated.put(edit.file(), source.replace(edit.text(), edit.replacement()));
        }

        assertThat(compileErrors(mutated)).as("%s compiles", mutant).isEmpty();
        assertThat(mutant.faults()).as("the faults of %s", mutant).isSubsetOf(faultsAndTraps());
    }

    private static List<String> compileErrors(Map<Path, String> sources) throws IOException {
        List<JavaFileObject> units = sources.entrySet().stream()
                .map(source -> SimpleJavaFileObject.forSource(source.getKey().toUri(), source.getValue()))
                .toList();
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        List<String> options = List.of("-proc:none", "-classpath", System.getProperty("java.class.path"));
        ((JavacTask) COMPILER.getTask(null, FILES, diagnostics, options, null, units)).analyze();
        return diagnostics.getDiagnostics().stream()
                .filter(diagnostic -> diagnostic.getKind() == Diagnostic.Kind.ERROR)
                .map(Object::toString)
                .toList();
    }

    /** @param name a class below io.stowage, such as volume/Target */
    private static Path sourceOf(String name) {
        return Sources.MAIN.stream()
                .filter(source -> source.className().equals("io.stowage." + name.replace('/', '.')))
                .map(Sources.Source::path)
                .findFirst()
                .orElseThrow(() -> new AssertionError("There is no class " + name));
    }

    private static List<String> faultsAndTraps() {
        return Stream.of(
                        Stream.of("STORE", "UPGRADE", "--parity", "--shared"),
                        Stream.of(StoreTraps.Race.values()).map(StoreTraps.Race::name),
                        Stream.of(Fault.values()).map(Fault::name),
                        Stream.of(Trap.values()).map(Trap::name))
                .flatMap(names -> names)
                .toList();
    }

    private static List<String> words(String text) {
        return text.isEmpty() ? List.of() : List.of(text.split(" "));
    }
}
