package io.stowage.admin;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.stowage.crds.BlockVolumeStatus;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class PoolOperationsTest {
    @Test
    void aReplicaThatWentBackInTimeIsNoGoodCopy() throws IOException {
        assertThat(PoolOperations.hasLastCopy("pool-a", status(0))).isFalse();
        assertThat(PoolOperations.hasLastCopy("pool-a", status(5))).isTrue();
        assertThat(PoolOperations.hasLastCopy("pool-b", status(5))).isFalse();
    }

    private static BlockVolumeStatus status(int secondWentBackFrom) throws IOException {
        String json = """
                {"record": {"members": [
                   {"replicaId": "a", "poolId": "pool-a", "inSync": true},
                   {"replicaId": "b", "poolId": "pool-b", "inSync": true}]},
                 "replicas": [{"id": "a"}, {"id": "b", "wentBackFrom": %d}]}
                """.formatted(secondWentBackFrom);
        return new ObjectMapper().readValue(json, BlockVolumeStatus.class);
    }
}
