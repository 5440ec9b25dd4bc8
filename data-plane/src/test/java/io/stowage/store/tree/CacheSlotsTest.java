package io.stowage.store.tree;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.sim.SimLoop;
import io.stowage.store.format.NodeRef;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The caches of two loops within one budget. */
class CacheSlotsTest {
    private static final int SLOTS = 100;

    private final CacheSlots slots = new CacheSlots((long) SLOTS * NodeBytes.BYTES, ByteBuffer::allocate);
    private final Cache first = new Cache();
    private final Cache second = new Cache();

    @Test
    void aLoopBorrowsWhatTheOtherLeavesAndGivesItBackThoughItIsIdle() {
        first.load(10 * SLOTS);
        assertThat(first.count()).isEqualTo(SLOTS);

        second.load(10 * SLOTS);
        first.loop.runFor(Duration.ofMillis(1));

        assertThat(List.of(first.count(), second.count())).containsExactly(SLOTS / 2, SLOTS / 2);
        assertThat(slots.usedBytes()).isEqualTo(slots.budgetBytes());
    }

    @Test
    void aLoopWithinItsShareIsNotWokenByTheOthersMisses() {
        first.load(10);
        second.load(10 * SLOTS);

        assertThat(first.loop.isIdle()).isTrue();
        assertThat(List.of(first.count(), second.count())).containsExactly(10, SLOTS - 10);
    }

    private final class Cache implements CacheMemory.User {
        final SimLoop loop = new SimLoop();
        final CacheMemory memory = new CacheMemory(slots, loop);

        Cache() {
            memory.join(this);
        }

        void load(int nodes) {
            for (int i = 0; i < nodes; i++) {
                memory.addClean(new TreeNode(NodeRef.NONE, NodeKind.PAGE, memory.take(), TreeNode.State.CLEAN), this);
                memory.trim();
            }
        }

        int count() {
            return (int) (memory.usedBytes() / NodeBytes.BYTES);
        }

        @Override
        public void evict(TreeNode node) {
            memory.giveBack(node);
        }

        @Override
        public int dirtyCount() {
            return 0;
        }

        @Override
        public void requestCheckpoint() {}
    }
}
