package io.stowage.rules;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.graph.Graph;
import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaFieldAccess;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.Location;
import io.stowage.rules.Sources.Source;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The rules for the shape of the main code in every module. Generated code and tests are not held to them. */
class ArchitectureTest {
    private static final int CLASSES_PER_PACKAGE_MAX = 25;
    private static final int CLASSES_PER_CYCLE_MAX = 8;

    /** Its classes are released, so they cannot move. */
    private static final String CRDS = "io.stowage.crds";

    /** The group is the path of the top-level class. */
    private static final Pattern CLASS_FILE = Pattern.compile(".*/(io/stowage/[\\w/]+)[^/]*\\.class");

    private static final Set<String> HANDWRITTEN =
            Sources.MAIN.stream().map(Source::className).collect(toSet());

    private static final DescribedPredicate<JavaClass> DATA_PLANE = resideInAPackage("io.stowage..")
            .and(resideOutsideOfPackages(
                    "io.stowage.protocol..",
                    "io.stowage.crds..",
                    "io.stowage.resources..",
                    "io.stowage.operator..",
                    "io.stowage.csi..",
                    "io.stowage.admin..",
                    "io.stowage.ui..",
                    "io.stowage.bench..",
                    "io.stowage.cli..",
                    "io.stowage.simulator.."));

    private static JavaClasses classes;

    @BeforeAll
    static void importClasses() {
        ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
        classes = new ClassFileImporter()
                .withImportOption(ArchitectureTest::isHandwritten)
                .importPackages("io.stowage");
    }

    private static boolean isHandwritten(Location classFile) {
        Matcher name = CLASS_FILE.matcher(classFile.asURI().toString());
        return name.matches() && HANDWRITTEN.contains(name.group(1).replace('/', '.'));
    }

    /** A module that is missing from this test's class path would pass every other rule. */
    @Test
    void everyModuleIsChecked() {
        assertThat(HANDWRITTEN.stream().filter(name -> !classes.contain(name))).isEmpty();
    }

    @Test
    void modulesUseOnlyThoseBelowThem() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("protocol")
                .definedBy("io.stowage.protocol..")
                .layer("crds")
                .definedBy("io.stowage.crds..")
                .layer("resources")
                .definedBy("io.stowage.resources..")
                .layer("data-plane")
                .definedBy(DATA_PLANE)
                .layer("operator")
                .definedBy("io.stowage.operator..")
                .layer("csi-driver")
                .definedBy("io.stowage.csi..")
                .layer("admin")
                .definedBy("io.stowage.admin..")
                .layer("ui")
                .definedBy("io.stowage.ui..")
                .layer("bench")
                .definedBy("io.stowage.bench..")
                .layer("cli")
                .definedBy("io.stowage.cli..")
                .layer("simulator")
                .definedBy("io.stowage.simulator..")
                .whereLayer("protocol")
                .mayNotAccessAnyLayer()
                .whereLayer("crds")
                .mayNotAccessAnyLayer()
                .whereLayer("resources")
                .mayOnlyAccessLayers("crds")
                .whereLayer("data-plane")
                .mayOnlyAccessLayers("protocol")
                .whereLayer("operator")
                .mayOnlyAccessLayers("protocol", "crds", "resources")
                .whereLayer("csi-driver")
                .mayOnlyAccessLayers("protocol", "crds", "resources")
                .whereLayer("admin")
                .mayOnlyBeAccessedByLayers("ui", "bench", "cli")
                .whereLayer("ui")
                .mayOnlyBeAccessedByLayers("cli")
                .whereLayer("bench")
                .mayOnlyBeAccessedByLayers("cli")
                .whereLayer("cli")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("simulator")
                .mayNotBeAccessedByAnyLayer()
                .check(classes);
    }

    @Test
    void theDataPlaneKnowsNoKubernetes() {
        noClasses()
                .that(DATA_PLANE.or(resideInAPackage("io.stowage.protocol..")))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.fabric8..", "io.javaoperatorsdk..")
                .check(classes);
    }

    @Test
    void theTargetSeesAVolumeOnlyAsABlockDevice() {
        noClasses()
                .that()
                .resideInAnyPackage("io.stowage.scsi..", "io.stowage.iscsi..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.stowage.volume..", "io.stowage.replica..", "io.stowage.store..", "io.stowage.disk..")
                .check(classes);
    }

    @Test
    void thePlannerDialsNobody() {
        noClasses()
                .that()
                .resideInAPackage("io.stowage.operator.planner..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.grpc..", "io.netty..", "java.net..")
                .check(classes);
    }

    @Test
    void thePartsHaveNoCycles() {
        slices().matching("io.stowage.(*)..").should().beFreeOfCycles().check(classes);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("io.stowage.(**)").should().beFreeOfCycles().check(classes);
    }

    @Test
    void packagesAreSmall() {
        Map<String, List<Source>> byPackage = Sources.MAIN.stream().collect(groupingBy(Source::packageName));

        assertThat(byPackage.keySet().stream()
                        .filter(name -> !isExempt(name) && byPackage.get(name).size() > CLASSES_PER_PACKAGE_MAX)
                        .map(name -> name + " has " + byPackage.get(name).size()))
                .as("packages with more than %d classes", CLASSES_PER_PACKAGE_MAX)
                .isEmpty();
    }

    @Test
    void cyclesAmongClassesAreSmall() {
        Graph<String> uses = usesWithinPackages();

        assertThat(uses.nodes().stream()
                        .map(name -> cycleThrough(name, uses))
                        .filter(cycle -> cycle.size() > CLASSES_PER_CYCLE_MAX)
                        .distinct())
                .as("groups of more than %d classes in which each leads to every other", CLASSES_PER_CYCLE_MAX)
                .isEmpty();
    }

    @Test
    void noClassNameOccursTwiceInAModule() {
        Map<String, List<String>> byName = Sources.MAIN.stream()
                .collect(groupingBy(
                        source -> source.module() + "/" + source.simpleName(), mapping(Source::className, toList())));

        assertThat(byName.values().stream().filter(names -> names.size() > 1)).isEmpty();
    }

    @Test
    void noClassTouchesAnothersMutableField() {
        Set<String> touches = new TreeSet<>();
        for (JavaClass type : classes) {
            for (JavaFieldAccess access : type.getFieldAccessesFromSelf()) {
                access.getTarget()
                        .resolveMember()
                        .filter(field -> isForeignMutable(field, type))
                        .ifPresent(field -> touches.add(topLevel(type) + " touches " + field.getFullName()));
            }
        }

        assertThat(touches).isEmpty();
    }

    private static boolean isForeignMutable(JavaField field, JavaClass user) {
        String owner = topLevel(field.getOwner());
        return !field.getModifiers().contains(JavaModifier.FINAL)
                && HANDWRITTEN.contains(owner)
                && !owner.equals(topLevel(user));
    }

    /** Which top-level classes use which others of their own package. */
    private static Graph<String> usesWithinPackages() {
        MutableGraph<String> uses =
                GraphBuilder.directed().allowsSelfLoops(true).build();
        for (JavaClass type : classes) {
            for (Dependency dependency : type.getDirectDependenciesFromSelf()) {
                JavaClass used = dependency.getTargetClass().getBaseComponentType();
                if (!isExempt(type.getPackageName()) && used.getPackageName().equals(type.getPackageName())) {
                    uses.putEdge(topLevel(type), topLevel(used));
                }
            }
        }
        return uses;
    }

    private static Set<String> cycleThrough(String name, Graph<String> uses) {
        Set<String> cycle = new TreeSet<>(Graphs.reachableNodes(uses, name));
        cycle.retainAll(Graphs.reachableNodes(Graphs.transpose(uses), name));
        return cycle;
    }

    private static boolean isExempt(String packageName) {
        return packageName.equals(CRDS);
    }

    private static String topLevel(JavaClass type) {
        int nesting = type.getName().indexOf('$');
        return nesting < 0 ? type.getName() : type.getName().substring(0, nesting);
    }
}
