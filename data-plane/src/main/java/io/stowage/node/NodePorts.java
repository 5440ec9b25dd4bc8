package io.stowage.node;

import io.stowage.block.Exports;
import io.stowage.volume.membership.CommitPort;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * What all parts of a node share. The agent supplies the real things, and the simulator its own.
 *
 * @param bootId changes when the machine reboots
 * @see ShardPorts
 */
public record NodePorts(
        String name, String bootId, Exports exports, CommitPort records, ChapSecrets secrets, Supplier<UUID> newId) {}
