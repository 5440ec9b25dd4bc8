package io.stowage.e2e.ui;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.e2e.fixture.Browser;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.e2e.fixture.TestCluster;
import io.stowage.e2e.fixture.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** The web page in Chromium, on a real local cluster. What the page does is checked through the command. */
@Tag(Tags.BROWSER)
class PageTest {
    @TempDir
    static Path dir;

    private static TestCluster cluster;
    private static Browser page;

    @BeforeAll
    static void start() {
        cluster = TestCluster.up(dir.resolve("cluster"), 3, "1Gi");
        page = new Browser(cluster.stowage("ui", "--timeout=3m"), dir.resolve("profile"));
    }

    @AfterAll
    static void stop() {
        try (var _ = cluster;
                var _ = page) {
            assertThat(page.stopServer().out())
                    .as("all that the command prints")
                    .hasLineCount(1);
            page.awaitText(".outage", "Lost the cluster", "stowage ui");
        }
    }

    @AfterEach
    void deleteAll() {
        page.script("document.querySelector('dialog')?.close()");
        page.emulate(1280, "light");
        names("backup", "policy")
                .forEach(
                        name -> cluster.call("backup", "policy", "delete", name).ok());
        names("snapshot")
                .forEach(name -> cluster.call("snapshot", "delete", name).ok());
        names("volume").forEach(cluster::remove);
        assertThat(page.scriptErrors()).isEmpty();
    }

    @Test
    void createsGrowsScrubsAndDeletesAVolume() {
        page.open("volumes");
        page.awaitText("main", "No volumes yet");
        assertThat(page.act("Create volume", "name", "data", "size", "16Mi", "replicas", "2"))
                .isEqualTo("volume data created");
        assertThat(cluster.call("volume", "list").ok()).containsPattern("data +16Mi +2/2 +Healthy");

        page.open("volumes/data");
        page.act("Grow", "size", "32Mi");
        page.act("Change replicas", "replicas", "3");
        assertThat(cluster.call("volume", "list").ok()).containsPattern("data +32Mi +3/3 +Healthy");
        page.awaitText(".facts", "32 MiB", "3/3", "2 nodes");

        assertThat(page.act("Scrub")).contains("0 unrecoverable");
        assertThat(cluster.call("volume", "get", "data").ok()).contains("Last scrub");

        page.click("Delete");
        page.awaitText("dialog", "This deletes volume data for good");
        page.fill("confirm", "date");
        page.awaitExactly("dialog [aria-disabled=true]", "Delete");
        page.fill("confirm", "data");
        cluster.remove("data");
        cluster.create("data", "16Mi", 1);
        page.submit();
        assertThat(page.awaitRefusal()).contains("another has its name");
        page.begin("Delete", "confirm", "data");
        assertThat(page.awaitResult()).isEqualTo("volume data deleted");
        assertThat(names("volume")).isEmpty();
        assertThat(page.view()).isEqualTo("volumes");
    }

    @Test
    @Tag(Tags.LIBISCSI)
    void snapshotsClonesAndRevertsDataAndChartsItsLoad() {
        cluster.create("ledger", "16Mi", 2);
        String lun = cluster.attach("ledger", "node-1");
        Lunload first = new Lunload(dir.resolve("first"), "8m");
        first.fill(lun);
        page.open("volumes/ledger");
        page.act("Take snapshot", "name", "before");
        assertThat(cluster.call("snapshot", "list").ok()).containsPattern("before +ledger +16Mi +Ready");

        Lunload second = new Lunload(dir.resolve("second"), "8m");
        second.fill(lun);
        try (Lunload.Load load = second.verify(lun, "--rate", 1000)) {
            Wait.until(
                    "the charts to show the load",
                    () -> page.text(".chart figcaption"),
                    text -> text.matches(
                            "IOPS Read [1-9].* Write [1-9].* Bandwidth .*iB/s.* Mean latency Read [0-9].*"));
            load.finish();
        }
        page.awaitText("[aria-label=Snapshots]", "before Ready", "16 MiB 8 MiB");

        page.act("Clone", "name", "of-volume");
        page.act("Clone before", "name", "of-snapshot");
        second.check(cluster.attach("of-volume", "node-1"));
        first.check(cluster.attach("of-snapshot", "node-1"));

        page.click("Revert before");
        assertRefusalIsThatOf("volume", "revert", "ledger", "--to", "before", "--yes");
        cluster.call("volume", "detach", "ledger").ok();
        page.click("Revert before");
        page.awaitText("dialog", "This discards what was written to volume ledger");
        page.fill("confirm", "ledger");
        page.submit();
        page.awaitResult();
        first.check(cluster.attach("ledger", "node-1"));

        page.act("Delete before", "confirm", "before");
        assertThat(names("snapshot")).isEmpty();
    }

    @Test
    void backsUpAndRestores() throws IOException {
        Path folder = Files.createDirectory(dir.resolve("backups"));
        cluster.create("orders", "16Mi", 2);
        page.open("volumes/orders");
        page.act("Create policy", "name", "manual", "schedule", "never", "to", folder.toString());
        assertThat(page.act("Back up now with manual")).isEqualTo("policy manual backed up 1 volume");
        JsonNode backups = cluster.call("backup", "list", "--policy", "manual", "-o", "json")
                .json()
                .get("items");
        String id = backups.get(backups.size() - 1).get("id").asText();

        assertThat(page.act("Restore orders from " + id, "replicas", "2")).contains("from backup " + id);
        assertThat(cluster.call("backup", "status").ok()).containsPattern("orders-restored +orders +Ready +" + id);
        assertThat(cluster.call("volume", "list").ok()).containsPattern("orders-restored +16Mi +2/2");
        page.act("Restore orders from " + id, "name", "coded", "parity", "2+1");
        assertThat(cluster.call("volume", "get", "coded", "-o", "json")
                        .json()
                        .at("/spec/parity")
                        .asText())
                .isEqualTo("2+1");

        page.awaitText("main tbody", id);
        assertThat(page.text("main")).doesNotContain("another volume");
        cluster.remove("orders");
        cluster.create("orders", "16Mi", 1);
        page.awaitText("main", id + " of another volume that had this name");

        page.open("policies/manual");
        page.act("Delete", "confirm", "manual");
        assertThat(names("backup", "policy")).isEmpty();
    }

    @Test
    void cordonsDrainsRebalancesAndGrowsPools() {
        Stream.of("a", "b", "c").forEach(name -> cluster.create(name, "200Mi", 2));
        page.open("pools/node-3");
        page.act("Cordon");
        assertThat(pool("node-3").at("/spec/cordoned").asBoolean()).isTrue();
        page.act("Uncordon");
        assertThat(pool("node-3").at("/spec/cordoned").asBoolean()).isFalse();

        Wait.until(
                "the pool to count its replicas",
                () -> pool("node-3").at("/status/replicas").asInt() > 0);
        page.click("Delete");
        assertRefusalIsThatOf("pool", "delete", "node-3");
        assertThat(page.act("Drain")).isEqualTo("pool node-3 drained");
        assertThat(cluster.call("pool", "get", "node-3").ok())
                .contains("drained")
                .doesNotContain("InSync");
        page.act("End drain");

        page.open("pools");
        page.click("Rebalance");
        page.awaitText("dialog", "would move", "to node-3");
        page.submit();
        assertThat(page.awaitResult()).isEqualTo("2 replicas moved");
        assertThat(cluster.call("pool", "get", "node-3").ok()).contains("InSync");

        page.open("pools/node-3");
        page.act("Grow", "size", "1040Mi");
        assertThat(pool("node-3").at("/status/fileSizeBytes").asLong()).isEqualTo(1040L << 20);
    }

    @Test
    void aKilledNodeTurnsUpAndHealsWithoutAReload() {
        cluster.create("mirrored", "16Mi", 3);
        cluster.attach("mirrored", "node-1");
        page.open("");
        page.awaitText("main", "Your data is safe");
        page.script("window.sameLoad = true");

        cluster.kill("node-2");
        try {
            page.awaitText("main", "1 volume degraded", "Next: run stowage local start node-2");
            page.awaitText("main", "is the largest new volume with 2 replicas");
            page.awaitText(".map .away", "node-2 Not connected", "mirrored: Offline");
            for (JsonNode problem : cluster.call("status", "-o", "json").json().get("problems")) {
                page.awaitText(".problems", problem.get("subject").asText().replace('/', ' '));
            }
            page.assertAccessible();

            page.open("volumes/mirrored");
            page.awaitText("[aria-label=Replicas]", "node-2 node-2 Offline");
            page.open("pools/node-2");
            page.awaitText("[aria-label=Events]", "Offline");
            page.open("");
        } finally {
            cluster.start("node-2");
        }
        page.awaitText("main", "Your data is safe");
        page.awaitExactly(".problems, .map .away", "");

        cluster.kill("control");
        try {
            page.awaitText(".outage", "Lost the cluster", "control is not running");
            page.awaitText("main", "Not known now");
            page.assertAccessible();
        } finally {
            cluster.start("control");
        }
        page.awaitExactly(".outage", "");
        page.awaitText("main", "Your data is safe");
        assertThat(page.script("return window.sameLoad")).isEqualTo(true);
    }

    @Test
    void aLongActionShowsItsProgressAndGoesOnInTheBackground() {
        cluster.create("wide", "16Mi", 3);
        page.open("pools/node-1");
        // No other node is free for the replica, so the drain waits until the volume needs one less.
        page.begin("Drain");
        page.awaitText("dialog [role=status]", "Waiting for pool node-1 to be empty: 1 to move; volume wide");
        page.closeDialog();
        page.awaitText(".toast", "Drain pool node-1", "1 to move");
        page.reload();
        page.open("activity");
        page.awaitText(".jobs li:first-child", "Running: Drain pool node-1");

        cluster.call("volume", "set", "wide", "--replicas", 2).ok();
        page.awaitText(".jobs li:first-child", "pool node-1 drained");
        cluster.call("pool", "drain", "node-1", "--cancel").ok();
    }

    @Test
    void aRefusalHasTheCommandsWordsAndStaysText() {
        page.open("volumes");
        page.begin("Create volume", "name", "huge", "size", "1Ti");
        assertRefusalIsThatOf("volume", "create", "huge", "--size", "1Ti");

        String markup = "<img src=x onerror=alert(1)>";
        page.begin("Create volume", "name", markup);
        assertRefusalIsThatOf("volume", "create", markup, "--size", "1Gi");
        page.open("activity");
        page.awaitText(".jobs", "Create volume " + markup);
        assertThat(page.script("return document.images.length")).isEqualTo(0L);
    }

    @Test
    void worksByKeyboardAndKeepsTheSearchInTheUrl() {
        cluster.create("large", "32Mi", 1);
        page.open("volumes");
        page.reload();
        page.awaitText("main", "large", "Create volume");
        page.press(Keys.TAB, Keys.ENTER, Keys.TAB);
        page.awaitExactly(":focus", "Create volume");
        page.press(Keys.ENTER);
        page.awaitText("dialog", "Create a volume");
        page.press("typed", Keys.TAB, "16Mi", Keys.ENTER);
        page.awaitExactly("dialog", "");
        page.awaitExactly(":focus", "Create volume");
        assertThat(cluster.call("volume", "list").ok()).containsPattern("typed +16Mi +3/3");

        page.awaitExactly("tbody a", "large typed");
        page.press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.TAB, Keys.TAB);
        page.awaitExactly(":focus", "Size");
        page.press(Keys.SPACE);
        page.awaitExactly("tbody a", "typed large");
        page.press("/", "LAR");
        page.awaitExactly("tbody a", "large");
        assertThat(page.view()).isEqualTo("volumes?sort=size&search=LAR");
        page.reload();
        page.awaitExactly("tbody a", "large");
    }

    @Test
    void everyViewIsAccessibleInLightInDarkAndWhenNarrow() throws IOException {
        cluster.call("volume", "create", "shared", "--size", "16Mi", "--shared").ok();
        cluster.call("volume", "create", "coded", "--size", "16Mi", "--parity", "2+1")
                .ok();
        cluster.attach("shared", "node-1");
        cluster.call("volume", "attach", "shared", "--node", "node-2", "--read-only")
                .ok();
        cluster.call(
                        "backup",
                        "policy",
                        "create",
                        "daily",
                        "--schedule",
                        "never",
                        "--volume",
                        "coded",
                        "--to",
                        Files.createDirectory(dir.resolve("daily")))
                .ok();
        cluster.call("backup", "run", "daily").ok();
        Map<String, String> views = new TreeMap<>(Map.of(
                "", "2 healthy",
                "volumes", "coded Healthy Parity",
                "volumes/shared", "node-1 .*target .*read-write .*node-2 .*forwarder .*read-only",
                "volumes/coded", "shard-3.* Revert .* Restore",
                "volumes/missing", "there is no volume missing",
                "snapshots", "policy daily",
                "pools", "node-3",
                "pools/node-1", "coded.* the pool is open",
                "policies", "Back up now",
                "policies/daily", "Restore"));
        views.put("activity", "Activity");
        views.forEach((view, content) -> {
            page.open(view);
            Wait.until(
                    view + " to show " + content,
                    () -> page.text("main"),
                    Pattern.compile(content).asPredicate());
            assertAccessibleInEachLook();
        });
        page.open("volumes/coded");
        for (String button : List.of("Clone", "Delete")) {
            page.click(button);
            page.awaitText("dialog label", button.equals("Clone") ? "Name" : "Type coded");
            assertAccessibleInEachLook();
            page.closeDialog();
        }
    }

    @Test
    void theAccessibilityCheckFindsAButtonWithoutAName() {
        page.open("activity");
        page.script("document.querySelector('main').append(document.createElement('button'))");
        assertThatThrownBy(page::assertAccessible).hasMessageContaining("<button></button>");
        page.reload();
    }

    @Test
    void aReadOnlyPageHasNoActions() {
        cluster.create("kept", "16Mi", 1);
        try (Browser reader = new Browser(cluster.stowage("ui", "--read-only"), dir.resolve("reader"))) {
            reader.open("volumes/kept");
            reader.awaitText("body", "Read-only", "In sync");
            assertThat(reader.text("main button")).isEmpty();
        }
    }

    @Test
    void refusesABadOrTakenPort() {
        assertThat(cluster.call("ui", "--port", 70000).refusal()).contains("--port must be from 1 to 65535");
        assertThat(cluster.call("ui", "--port", cluster.iscsiPort(1)).refusal())
                .contains("cannot listen on port", "--port");
    }

    private static void assertAccessibleInEachLook() {
        page.emulate(360, "dark");
        page.assertAccessible();
        page.emulate(1280, "light");
        page.assertAccessible();
    }

    private static void assertRefusalIsThatOf(Object... command) {
        assertThat("error: " + page.awaitRefusal())
                .isEqualTo(cluster.call(command).refusal().strip());
    }

    private static JsonNode pool(String name) {
        return cluster.call("pool", "get", name, "-o", "json").json();
    }

    private static List<String> names(String... command) {
        return cluster.call(Stream.concat(Stream.of(command), Stream.of("list", "-o", "json"))
                        .toArray())
                .json()
                .get("items")
                .valueStream()
                .map(item -> item.at("/metadata/name").asText())
                .toList();
    }
}
