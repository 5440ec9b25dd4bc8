package io.stowage.volume.repair;

/** How many blocks of a range were changed on some replica, and how many have no good copy. */
public record RepairResult(int repairedBlocks, int unrecoverableBlocks) {}
