package io.stowage.cli;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The arrows between the parts point one way. This module is the one that sees them all. */
class ArchitectureTest {
    private static final DescribedPredicate<JavaClass> DATA_PLANE = resideInAPackage("io.stowage..")
            .and(resideOutsideOfPackages(
                    "io.stowage.protocol..",
                    "io.stowage.crds..",
                    "io.stowage.operator..",
                    "io.stowage.csi..",
                    "io.stowage.admin..",
                    "io.stowage.bench..",
                    "io.stowage.cli.."));

    private static JavaClasses classes;

    @BeforeAll
    static void importClasses() {
        ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
        classes = new ClassFileImporter()
                .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
                .importPackages("io.stowage");
    }

    @Test
    void modulesUseOnlyThoseBelowThem() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("protocol")
                .definedBy("io.stowage.protocol..")
                .layer("crds")
                .definedBy("io.stowage.crds..")
                .layer("data-plane")
                .definedBy(DATA_PLANE)
                .layer("operator")
                .definedBy("io.stowage.operator..")
                .layer("csi-driver")
                .definedBy("io.stowage.csi..")
                .layer("cli")
                .definedBy("io.stowage.cli..")
                .whereLayer("protocol")
                .mayNotAccessAnyLayer()
                .whereLayer("crds")
                .mayNotAccessAnyLayer()
                .whereLayer("data-plane")
                .mayOnlyAccessLayers("protocol")
                .whereLayer("operator")
                .mayOnlyAccessLayers("protocol", "crds")
                .whereLayer("csi-driver")
                .mayOnlyAccessLayers("protocol", "crds")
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
}
