package io.stowage.admin.migration;

import org.jspecify.annotations.Nullable;

/**
 * What the user asks for.
 *
 * @param sizeBytes null for the old volume's capacity
 * @param node where the copy runs; empty for any node that can use both volumes
 */
public record MigrationRequest(
        QualifiedClaim claim, String storageClass, @Nullable Long sizeBytes, String node) {}
