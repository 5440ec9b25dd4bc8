package io.stowage.resources;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.stowage.crds.Attachment;
import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.crds.ReplicaStatus.Presence;
import io.stowage.resources.local.DirectoryStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Writes to a volume that a later version has left in a local cluster's directory. */
class UnknownFieldsTest {
    private static final String STORED = """
            apiVersion: stowage.io/v1alpha1
            kind: BlockVolume
            metadata: {name: v, uid: u, resourceVersion: "1", generation: 1, finalizers: [stowage.io/data], later: m}
            later: top
            spec: {size: 1Gi, replicas: 2, later: {deep: [1, 2]}, attachment: {node: n1, request: r, later: request}}
            status:
              phase: Folding
              message: old
              afterlife: Archived
              later: status
              replicas:
              - {id: a, state: Cold, presence: Moving, fate: Convert, setback: Slow, later: replica-a}
              - {id: b, state: InSync, presence: Present, fate: Stay, later: replica-b}
              record:
                volumeId: id
                attachment: {id: first, node: n1, later: attachment}
                members: [{replicaId: a, later: member-a}, {replicaId: b, later: member-b}]
                snapshots: [{id: s, later: snapshot}]
              target: {attachmentId: first, state: Forwarding, later: target}
              conditions: [{type: Ready, status: "True", later: condition}]
            """;

    private static final ObjectMapper JSON = new ObjectMapper();

    @TempDir
    Path directory;

    private DirectoryStore store;

    @BeforeEach
    void storeALaterVersionsVolume() throws IOException {
        store = DirectoryStore.open(directory);
        JSON.writeValue(directory.resolve("volumes/v.json").toFile(), new YAMLMapper().readTree(STORED));
    }

    @AfterEach
    void close() {
        store.close();
    }

    @Test
    void everyKindOfWriteKeepsThem() throws IOException {
        List<JsonNode> before = stored().findValues("later");

        store.volumes().edit("v", volume -> volume.withSpec(volume.getSpec().withIopsLimit(50)));
        changeStatus(status -> status.withRecord(status.record().withEpoch(7)));
        store.volumes().delete("v");

        assertThat(stored().findValues("later")).hasSize(13).hasSameElementsAs(before);
        assertThat(stored().at("/spec/iopsLimit").asInt()).isEqualTo(50);
        assertThat(stored().at("/status/record/epoch").asInt()).isEqualTo(7);
        assertThat(volume().isMarkedForDeletion()).isTrue();
    }

    @Test
    void theyFollowTheirElementThroughAList() throws IOException {
        Member added = new Member("c", "", "", false, true);
        changeStatus(status -> status.withRecord(
                status.record().withMembers(List.of(status.members().getLast().withSync(true, false), added))));

        JsonNode members = stored().at("/status/record/members");
        assertThat(members.valueStream().map(member -> member.path("later").asText()))
                .containsExactly("member-b", "");
        assertThat(members.at("/0/inSync").asBoolean()).isTrue();
    }

    @Test
    void theyGoWithAnObjectThatIsRemovedOrReplaced() throws IOException {
        Attachment next = new Attachment("second", "n1", true, "", "", false);
        changeStatus(
                status -> status.withTarget(null).withRecord(status.record().withAttachment(next)));
        store.volumes()
                .edit("v", volume -> volume.withSpec(volume.getSpec().withAttachment(AttachmentRequest.to("n2"))));

        assertThat(stored().get("status").has("target")).isFalse();
        assertThat(stored().findValuesAsText("later")).contains("status").doesNotContain("attachment", "request");
    }

    @Test
    void anUnknownEnumValueIsReadAsHarmlessAndStaysUntilItIsChanged() throws IOException {
        assertThat(volume().usable()).isFalse();
        assertThat(volume().status().replicas().getFirst()).isEqualTo(ReplicaStatus.of("a", "", "", Presence.PRESENT));

        changeStatus(status ->
                status.withReplicas(List.of(status.replicas().getFirst().withFate(Fate.RETIRE))));

        assertThat(stored().toString())
                .contains("Folding", "Archived", "Cold", "Moving", "Slow", "Forwarding", "Retire")
                .doesNotContain("Convert");
    }

    @ParameterizedTest
    @FieldSource("io.stowage.resources.ResourceKind#ALL")
    void theElementsOfEveryListHaveAnIdentity(ResourceKind<?, ?, ?> kind) throws IOException {
        Path definition = Path.of("../crds", kind.factory().get().getCRDName() + ".yaml");
        assertThat(new YAMLMapper().readTree(definition.toFile()).findValues("items"))
                .filteredOn(items -> items.has("properties"))
                .allSatisfy(items -> assertThat(UnknownFields.IDENTITIES).anyMatch(items.get("properties")::has));
    }

    private void changeStatus(UnaryOperator<BlockVolumeStatus> change) {
        store.volumes().updateStatus(volume().withStatus(change.apply(volume().status())));
    }

    private BlockVolume volume() {
        return store.volumes().get("v").orElseThrow();
    }

    private JsonNode stored() throws IOException {
        return JSON.readTree(directory.resolve("volumes/v.json").toFile());
    }
}
