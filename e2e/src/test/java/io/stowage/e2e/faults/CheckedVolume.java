package io.stowage.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.e2e.fixture.Ledger;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.awaitility.Awaitility;

/** A volume, with the ledger of all that was written to it. */
final class CheckedVolume {
    /** Enough to keep requests in flight, and little enough to leave the cores to the agents. */
    private static final int IOPS = 1500;

    final String name;
    final Lunload lunload;
    private final CheckedCluster cluster;
    private String url = "";

    CheckedVolume(CheckedCluster cluster, String name, long sizeBytes) {
        this.cluster = cluster;
        this.name = name;
        lunload = new Lunload(
                cluster.local.dir().resolveSibling(name + ".ledger"),
                Long.toString(sizeBytes),
                cluster.processes.entrance());
    }

    /** Forces a new attachment. */
    void attach(String node) {
        url = cluster.volumes.url(cluster.volumes.attach(name, node, true), cluster.local.agent(node));
    }

    String url() {
        return url;
    }

    void fill(Object... options) {
        lunload.fill(url, options);
    }

    Lunload.Load load() {
        return lunload.verify(url, "--rate", IOPS);
    }

    void check() {
        lunload.check(url);
    }

    /** The load is running, and for two seconds gets no answer to a write that it sends from now on. */
    void assertWritesWait() {
        Ledger before = lunload.ledger();
        Awaitility.await("writes to wait")
                .during(Duration.ofSeconds(2))
                .untilAsserted(() ->
                        assertThat(lunload.ledger().blocksWrittenSince(before)).isLessThan(Lunload.BLOCKS_WRITTEN_MIN));
    }

    BlockVolume resource() {
        return cluster.volumes.get(name);
    }

    BlockVolumeStatus await(String what, Predicate<BlockVolumeStatus> wanted) {
        return Wait.until(name + " " + what, () -> resource().status(), wanted);
    }

    /** Exactly the members that its spec asks for, all in sync. */
    void awaitWhole() {
        Wait.until(name + " to be whole", this::resource, BlockVolume::complete);
    }

    void awaitInSync(String... nodes) {
        await(
                "to be in sync on " + List.of(nodes),
                status -> inSyncNodes(status).equals(List.of(nodes)));
    }

    void awaitDropped(String node) {
        await("to drop " + node, status -> !inSyncNodes(status).contains(node));
    }

    void awaitTargetMessage(String text) {
        await(
                "to say '" + text + "'",
                status -> status.target() != null && status.target().message().contains(text));
    }

    /** By the record, whether or not they are within reach. */
    static List<String> inSyncNodes(BlockVolumeStatus status) {
        return status.members().stream()
                .filter(Member::inSync)
                .map(Member::node)
                .sorted()
                .toList();
    }

    List<String> nodes() {
        return resource().status().replicas().stream()
                .map(ReplicaStatus::node)
                .sorted()
                .toList();
    }

    /** Empty with parity, where no member has the whole volume. */
    Optional<ReplicaStatus> replicaOn(String node) {
        return resource().status().replicas().stream()
                .filter(_ -> resource().getSpec().parity().isEmpty())
                .filter(replica -> replica.node().equals(node))
                .findFirst();
    }
}
