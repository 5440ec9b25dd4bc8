package io.stowage.operator.backup;

import java.util.List;
import java.util.Map;

/** What Kubernetes knows of the volumes' users. */
public interface ClaimSource extends AutoCloseable {
    /** That of a local cluster. */
    ClaimSource NONE = new ClaimSource() {
        @Override
        public void start(Runnable changed) {}

        @Override
        public Map<String, Claim> claimsByVolume() {
            return Map.of();
        }

        @Override
        public List<List<String>> claimsOfPods(String namespace) {
            return List.of();
        }

        @Override
        public void close() {}
    };

    /**
     * A claim as it is now.
     *
     * @param name NAMESPACE/NAME
     * @param labels as {@link io.stowage.crds.BackupMarks#CLAIM_LABELS} has them
     */
    record Claim(String name, String labels) {}

    /** Returns at once. */
    void start(Runnable changed);

    /** The claims that are bound now, as far as they are known. It makes no request. */
    Map<String, Claim> claimsByVolume();

    /** For each pod that has not ended, its claims as NAMESPACE/NAME. It may throw a {@code StoreException}. */
    List<List<String>> claimsOfPods(String namespace);

    @Override
    void close();
}
