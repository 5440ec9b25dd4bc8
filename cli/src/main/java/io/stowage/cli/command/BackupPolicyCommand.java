package io.stowage.cli.command;

import io.stowage.admin.ClaimNames;
import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeLookup;
import io.stowage.admin.backup.BackupPlaces;
import io.stowage.admin.backup.PolicyOperations;
import io.stowage.admin.text.Consequences;
import io.stowage.admin.text.Outcomes;
import io.stowage.backup.Repository;
import io.stowage.cli.local.LocalCluster;
import io.stowage.cli.output.BackupViews;
import io.stowage.cli.output.OutputOption;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.Retention;
import io.stowage.crds.VolumeSelector;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code stowage backup policy}, and {@code stowage backup run}. */
@Command(
        name = "policy",
        description = "Say which volumes get snapshots and backups, and when.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            BackupPolicyCommand.CreatePolicyCommand.class,
            BackupPolicyCommand.ListPoliciesCommand.class,
            BackupPolicyCommand.GetPolicyCommand.class,
            BackupPolicyCommand.DeletePolicyCommand.class
        })
final class BackupPolicyCommand {
    @Command(name = "create", description = "Create a policy. Without a selector it chooses every volume.")
    static final class CreatePolicyCommand extends AdminCommand {
        @Parameters(paramLabel = "NAME", description = "The policy.")
        String name = "";

        @Option(
                names = "--schedule",
                required = true,
                paramLabel = "WHEN",
                description = "A period such as 15m or 1d, five cron fields, or never.")
        String schedule = "";

        @Option(
                names = "--time-zone",
                paramLabel = "NAME",
                description = "The zone of cron fields, such as Europe/Berlin. Default: UTC.")
        String timeZone = "";

        @Option(
                names = "--verify-schedule",
                paramLabel = "WHEN",
                description = "When to read and check every backup that is kept. Default: never.")
        String verifySchedule = "";

        @Option(
                names = "--group-by",
                paramLabel = "pod|policy",
                description = "Take snapshots at one instant: of the claims of each pod, or of all chosen volumes.")
        BackupPolicySpec.@Nullable Grouping groupBy;

        @Option(names = "--freeze", description = "Freeze mounted filesystems while their snapshots are taken.")
        boolean freeze;

        @Option(
                names = "--volume",
                paramLabel = VolumeCompletion.LABEL,
                split = ",",
                description = "Choose these volumes. NAMESPACE/CLAIM stands for the volume that the claim has now.")
        List<String> volumes = new ArrayList<>();

        @Option(
                names = "--namespace",
                paramLabel = "NAME",
                split = ",",
                description = "Choose the claims in these namespaces.")
        List<String> namespaces = new ArrayList<>();

        @Option(names = "--claim", paramLabel = "NAMESPACE/NAME", split = ",", description = "Choose these claims.")
        List<String> claims = new ArrayList<>();

        @Option(
                names = "--label",
                paramLabel = "KEY=VALUE",
                split = ",",
                description = "Choose volumes that have these labels, or whose claims do.")
        Map<String, String> labels = new TreeMap<>();

        @Option(
                names = "--keep",
                paramLabel = "COUNT",
                description = "How many to keep. Default: 7, or with --keep-for, no limit.")
        @Nullable
        Integer keep;

        @Option(names = "--keep-for", paramLabel = "TIME", description = "Remove what is older, such as 36h or 30d.")
        String keepFor = "";

        @Option(names = "--keep-snapshots", paramLabel = "COUNT", description = "Keep fewer snapshots than backups.")
        @Nullable
        Integer keepSnapshots;

        @Option(
                names = "--to",
                paramLabel = "URL",
                description = "s3://BUCKET/PREFIX, or a folder. Without it, the policy only takes snapshots.")
        @Nullable
        String to;

        @Mixin
        PlaceOptions access = new PlaceOptions();

        @Option(names = "--replace", description = "Replace the settings of a policy that has this name.")
        boolean replace;

        @Override
        void run() throws IOException {
            if (to == null && access.anyGiven()) {
                throw new UserError(
                        ErrorKind.INVALID,
                        "an endpoint, credentials, a key or a limit need a destination; add --to s3://BUCKET/PREFIX");
            }
            BackupPlace place = to == null ? null : access.place(to);
            List<String> volumeNames = volumeNames();
            BackupPolicy policy = UserError.checked(() -> BackupPolicy.of(
                    name,
                    new BackupPolicySpec(
                            new VolumeSelector(volumeNames, namespaces, claims, labels),
                            schedule,
                            new Retention(count(keep), keepFor, count(keepSnapshots)),
                            place,
                            "",
                            timeZone,
                            verifySchedule,
                            groupBy,
                            freeze)));
            try (Cluster cluster = connect()) {
                if (groupBy == BackupPolicySpec.Grouping.POD && cluster instanceof LocalCluster) {
                    throw new UserError(ErrorKind.INVALID, "a local cluster has no pods; use --group-by policy");
                }
                if (place != null) {
                    BackupPlaces.requireUsableIn(cluster, place);
                }
                // Try the destination now, but only for a local cluster: agents on Kubernetes may reach places that
                // this machine cannot.
                if (place != null && cluster instanceof LocalCluster) {
                    try (Repository repository = access.open(place, this::connect)) {
                        repository.list(name);
                    }
                }
                PolicyOperations policies = new PolicyOperations(cluster);
                policies.create(policy, replace);
                if (!policies.selectsAnyVolume(policy)) {
                    err().println("warning: " + Outcomes.NO_VOLUME_CHOSEN);
                }
                out().println(Outcomes.policyCreated(name, replace));
            }
        }

        private List<String> volumeNames() throws IOException {
            if (volumes.stream().noneMatch(VolumeLookup::isClaim)) {
                return volumes;
            }
            try (Cluster cluster = connect()) {
                return volumes.stream().map(new VolumeLookup(cluster)::nameOf).toList();
            }
        }

        private static int count(@Nullable Integer given) {
            if (given != null && given < 1) {
                throw new UserError(
                        ErrorKind.INVALID,
                        "a policy keeps at least 1, not " + given + "; --keep-for never keeps every backup");
            }
            return given == null ? 0 : given;
        }
    }

    @Command(name = "list", description = "List the policies.")
    static final class ListPoliciesCommand extends AdminCommand {
        @Mixin
        OutputOption output = new OutputOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connectToRead()) {
                List<BackupPolicy> policies = new PolicyOperations(cluster).list();
                output.print(out(), OutputOption.listOf(policies), () -> BackupViews.policies(policies));
            }
        }
    }

    @Command(name = "get", description = "Show a policy, and the last copy of each of its volumes.")
    static final class GetPolicyCommand extends AdminCommand {
        @Parameters(paramLabel = "NAME", description = "The policy.")
        String name = "";

        @Mixin
        OutputOption output = new OutputOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connectToRead()) {
                BackupPolicy policy = new PolicyOperations(cluster).get(name);
                output.print(
                        out(),
                        policy,
                        () -> BackupViews.policies(List.of(policy)) + "\n"
                                + BackupViews.volumes(policy, ClaimNames.in(cluster)));
            }
        }
    }

    @Command(name = "delete", description = "Delete a policy. Its backups stay.")
    static final class DeletePolicyCommand extends AdminCommand {
        @Parameters(paramLabel = "NAME", description = "The policy.")
        String name = "";

        @Option(names = "--snapshots", description = "Also delete the snapshots that it took.")
        boolean snapshots;

        @Mixin
        ConfirmationOption confirmation = new ConfirmationOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                PolicyOperations policies = new PolicyOperations(cluster);
                List<String> own = policies.checkDelete(name, snapshots);
                if (snapshots && !confirmation.given()) {
                    claimsIn(cluster).requireNoVolumeSnapshotOn(own);
                }
                confirmation.ask(Consequences.ofDeletingPolicy(name, snapshots, own.size()), name);
                int count = policies.delete(name, snapshots);
                out().println(Outcomes.policyDeleted(name, snapshots, count));
            }
        }
    }

    @Command(name = "run", description = "Take a snapshot of each of a policy's volumes now, and copy it.")
    static final class RunPolicyCommand extends WaitingCommand {
        @Parameters(paramLabel = "NAME", description = "The policy.")
        String name = "";

        @Option(names = "--no-wait", description = "Return at once.")
        boolean noWait;

        @Mixin
        OutputOption output = new OutputOption();

        @Override
        void run() throws IOException {
            try (Cluster cluster = connect()) {
                PolicyOperations policies = new PolicyOperations(cluster);
                BackupPolicy requested = policies.request(name);
                BackupPolicy policy = noWait ? requested : policies.await(requested, waiter());
                output.print(
                        out(),
                        policy,
                        () -> noWait
                                ? "policy " + name + " started\n"
                                : BackupViews.volumes(policy, ClaimNames.in(cluster)));
            }
        }
    }
}
