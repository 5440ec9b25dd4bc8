package io.stowage.e2e.snapshots;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.cli.local.LocalCluster;
import io.stowage.crds.SnapshotGroup;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Groups of snapshots with real processes, under a {@link NumberedWriter}. */
class GroupsTest {
    private static final List<String> VOLUMES = List.of("a", "b", "c");

    @TempDir
    static Path dir;

    private static TestCluster cluster;
    private static List<String> urls;

    @BeforeAll
    static void up() {
        cluster = TestCluster.up(dir.resolve("cluster"), 3, "1Gi");
        VOLUMES.forEach(volume -> cluster.create(volume, "8Mi", 3));
        // So node-3 has only replicas.
        urls = List.of(cluster.attach("a", "node-1"), cluster.attach("b", "node-2"), cluster.attach("c", "node-1"));
    }

    @AfterAll
    static void destroy() {
        cluster.close();
    }

    @Test
    void eachGroupIsAPrefixOfTheWritesThoughAReplicaAndATargetAreKilled() throws Exception {
        Map<String, Long> answeredBefore = new LinkedHashMap<>();
        try (NumberedWriter writer = new NumberedWriter(urls)) {
            answeredBefore.put("healthy", writer.awaitWrites());
            assertThat(createGroup("healthy")).contains("snapshot healthy-a created", "snapshot healthy-c created");
            for (String node : List.of("node-3", "node-2")) {
                answeredBefore.put(node, writer.awaitWrites());
                createAndKill(node, node);
            }
            writer.awaitWrites();
        }

        for (Map.Entry<String, Long> group : answeredBefore.entrySet()) {
            assertThat(assertPrefix(group.getKey())).isGreaterThanOrEqualTo(group.getValue());
        }
        assertThat(cluster.call("snapshot", "list").ok())
                .containsPattern("GROUP[^\\n]*\\n(?s).*healthy-b [^\\n]* healthy");
        assertThat(cluster.call("snapshot", "ranges", "healthy-a").ok()).isEqualTo("0 4096");
        assertThat(cluster.call("snapshot", "ranges", "node-2-a", "--since", "healthy-a")
                        .ok())
                .isEqualTo("0 4096");
        assertThat(cluster.call("snapshot", "ranges", "healthy-a", "--since", "healthy-b")
                        .refusal())
                .contains("different volumes");
        answeredBefore
                .keySet()
                .forEach(
                        group -> cluster.call("snapshot", "delete-group", group).ok());
        assertThat(cluster.call("snapshot", "list", "-o", "json").ok()).doesNotContain("healthy");
    }

    /** Kills the node as soon as the group has started. The command then has to succeed, if need be in a second attempt. */
    private static void createAndKill(String group, String node) throws InterruptedException {
        CompletableFuture<String> command = CompletableFuture.supplyAsync(() -> createGroup(group));
        try (LocalCluster local = cluster.open()) {
            ProcessHandle agent = ProcessHandle.of(cluster.pid(node)).orElseThrow();
            while (!command.isDone()
                    && local.store().volumes().get("a").orElseThrow().status().snapshots().stream()
                            .noneMatch(entry -> entry.name().equals(group + "-a"))) {
                Thread.sleep(1);
            }
            agent.destroyForcibly();
        }
        cluster.kill(node);
        cluster.start(node);
        command.join();
    }

    @Test
    void whatCannotBeTakenLeavesNothing() {
        assertThat(cluster.call("snapshot", "create-group", "bad", "a", "a").refusal())
                .contains("volume a is named twice");
        assertThat(cluster.call("snapshot", "create-group", "bad", "a", "nope").refusal())
                .contains("no volume nope");
        assertThat(cluster.call("snapshot", "create-group", "bad", "a", "b", "--freeze")
                        .refusal())
                .contains("group bad failed", "no CSI node plugin");
        assertThat(cluster.call("snapshot", "create", "a", "bad", "--freeze").refusal())
                .contains("no CSI node plugin");
        assertThat(cluster.call("snapshot", "delete-group", "bad").refusal()).contains("there is no group bad");

        cluster.create("detached", "8Mi", 1);
        cluster.call("snapshot", "create", "detached", "needs-no-freeze", "--freeze")
                .ok();
    }

    /** Prints the longest wait of a write during each of 20 groups, and during plain snapshots between them. */
    @Test
    @Tag(Tags.SLOW)
    void writesPauseFarLessThanTheLimit() throws Exception {
        List<Long> groups = new ArrayList<>();
        List<Long> plain = new ArrayList<>();
        try (NumberedWriter writer = new NumberedWriter(urls)) {
            for (int i = 0; i < 20; i++) {
                writer.awaitWrites();
                writer.takeLongestWait();
                createGroup("timed-" + i);
                groups.add(writer.takeLongestWait().toMillis());
                cluster.call("snapshot", "create", "a", "plain-" + i).ok();
                plain.add(writer.takeLongestWait().toMillis());
            }
        }
        Collections.sort(groups);
        Collections.sort(plain);
        System.out.println("Longest waits in ms, for groups: " + groups + "; for plain snapshots: " + plain);

        assertThat(groups.get(groups.size() / 2)).isLessThan(2500);
        for (int i = 0; i < 20; i += 4) {
            assertPrefix("timed-" + i);
        }
    }

    @Test
    @Tag(Tags.SLOW)
    void theLargestGroupIsTaken() {
        List<String> names = IntStream.range(0, SnapshotGroup.MEMBERS_MAX)
                .mapToObj(i -> "many-" + i)
                .toList();
        names.forEach(name -> cluster.create(name, "1Mi", 2));
        names.subList(0, names.size() / 2).forEach(name -> cluster.attach(name, "node-1"));

        assertThat(cluster.call(Stream.concat(Stream.of("snapshot", "create-group", "all"), names.stream())
                                .toArray())
                        .ok()
                        .lines())
                .hasSameSizeAs(names);
    }

    private static String createGroup(String name) {
        return cluster.call("snapshot", "create-group", name, "a", "b", "c", "--timeout", "3m")
                .ok();
    }

    /** Returns the number of the group's last write. */
    private static long assertPrefix(String group) throws IOException, InterruptedException {
        List<Long> last = new ArrayList<>();
        for (String volume : VOLUMES) {
            String clone = "of-" + group + "-" + volume;
            cluster.call("volume", "create", clone, "--from-snapshot", group + "-" + volume, "--replicas", 1)
                    .ok();
            last.add(NumberedWriter.lastWriteOn(cluster.attach(clone, "node-1")));
        }
        long newest = Collections.max(last);
        assertThat(last).as("the last writes in %s", group).containsExactlyInAnyOrder(newest, newest - 1, newest - 2);
        return newest;
    }
}
