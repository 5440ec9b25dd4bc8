package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.check.Problem.Kind.BAD_BLOCK;
import static io.stowage.store.check.Problem.Kind.CANNOT_OPEN;
import static io.stowage.store.check.Problem.Kind.DAMAGED_COPY;
import static io.stowage.store.check.Problem.Kind.LOST_NODE;
import static io.stowage.store.check.Problem.Kind.MISPLACED;
import static io.stowage.store.check.Problem.Kind.OWNED_BUT_FREE;
import static io.stowage.store.check.Problem.Kind.OWNED_TWICE;
import static io.stowage.store.check.Problem.Kind.USED_BUT_UNOWNED;
import static io.stowage.store.check.Problem.Kind.WRONG_COUNT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.sim.SimCheck;
import io.stowage.sim.SimLoop;
import io.stowage.store.check.CheckReport;
import io.stowage.store.check.PoolCheck;
import io.stowage.store.check.Problem;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Run;
import io.stowage.store.format.ScratchMemory;
import io.stowage.store.journal.CatalogChange;
import io.stowage.store.journal.Change;
import io.stowage.store.journal.NodeChange;
import io.stowage.store.journal.SpaceChange;
import io.stowage.store.open.PoolContents;
import io.stowage.store.open.PoolReader;
import io.stowage.store.space.Use;
import io.stowage.store.tree.CacheMemory;
import io.stowage.store.tree.NodeBytes;
import io.stowage.store.tree.NodeKind;
import io.stowage.store.tree.Tree;
import io.stowage.store.tree.TreeNode;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The offline check finds each kind of fault. A fault in the maps is planted as records in a killed pool's scratch. */
class PoolCheckTest {
    private static final int VOLUME = 1;
    private static final int SNAPSHOT = 2;
    private static final int OTHER = 3;
    private static final int PAGE_BLOCKS = PoolSettings.SMALL.pageBlocks();
    private static final int PAGES = 80;
    private static final int TAIL_END_AT = 56;

    private final SimPool sim = new SimPool(16 << 20, PoolSettings.SMALL).open();
    private final SimLoop loop = new SimLoop();
    private PoolContents contents;

    /** Enough scattered changes for checkpoints and a fold, so that old nodes are on the disk and the last are not. */
    @BeforeEach
    void fill() {
        sim.create(VOLUME, (long) PAGES * PAGE_BLOCKS * BLOCK_BYTES);
        for (int page = 0; page < PAGES; page++) {
            sim.write(VOLUME, (long) page * PAGE_BLOCKS, 2, 1 + 2 * page);
        }
        sim.clone(VOLUME, SNAPSHOT);
        for (int page = 1; page < PAGES; page += 2) {
            sim.write(VOLUME, (long) page * PAGE_BLOCKS, 1, 1000 + page);
        }
        sim.create(OTHER, 1 << 20);
        sim.write(OTHER, 0, 2, 2000);
    }

    @Test
    void aSoundPoolPassesHoweverItWasLeft() {
        sim.kill();
        assertSound(PoolContents.Left.KILLED);
        sim.open().powerCut();
        assertSound(PoolContents.Left.POWER_CUT);
        sim.open().close();
        assertSound(PoolContents.Left.CLOSED);
    }

    private void assertSound(PoolContents.Left left) {
        CheckReport report = check();
        assertThat(report.problems()).isEmpty();
        assertThat(report.summary().left()).isEqualTo(left);
        assertThat(report.summary().replicas()).isEqualTo(3);
        assertThat(report.summary().dataBlocks()).isEqualTo(2 * PAGES + PAGES / 2 + 2);
        assertThat(report.summary().verifiedBlocks()).isEqualTo(report.summary().dataBlocks());
    }

    @Test
    void aPoolPassesAtEachStepOfADeletion() {
        sim.delete(VOLUME);
        boolean[] deleted = {false};
        sim.pool.deleteReplica(SimPool.id(SNAPSHOT), _ -> deleted[0] = true);
        int retired = 0;
        for (int step = 0; !deleted[0]; step++) {
            sim.loop.step();
            if (step % 4 == 0) {
                CheckReport report = SimCheck.asIfKilled(sim.disk, sim.scratch());
                assertThat(report.problems()).isEmpty();
                retired += report.summary().retiredMaps();
            }
        }
        assertThat(retired).isPositive();
    }

    @Test
    void aBlockAtTwoOffsets() {
        kill();
        TreeNode page = node(OTHER, 0, 0);
        plant(map(page, 5, page.bytes().place(0), page.bytes().checksum(0)), changed(OTHER, 1));
        assertFinds(OWNED_TWICE, WRONG_COUNT);
    }

    @Test
    void aBlockInTwoFamilies() {
        kill();
        NodeBytes theirs = node(VOLUME, 0, 0).bytes();
        plant(map(node(OTHER, 0, 0), 5, theirs.place(0), theirs.checksum(0)), changed(OTHER, 1));
        assertFinds(OWNED_TWICE, WRONG_COUNT);
    }

    @Test
    void aNodeInTwoFamilies() {
        kill();
        plant(new NodeChange.SetRoot(
                tree(OTHER).number(), tree(SNAPSHOT).root(), tree(SNAPSHOT).height()));
        assertThat(check().counts()).containsKey(OWNED_TWICE);
    }

    @Test
    void aBlockThatIsOwnedButFree() {
        kill();
        long place = node(SNAPSHOT, 0, 1).bytes().place(0);
        plant(new SpaceChange.Unfolded(false, new Run(place, 1)));
        assertThat(assertFinds(OWNED_BUT_FREE)).contains("block " + place + ":");
    }

    @Test
    void aBlockThatIsUsedButUnowned() {
        kill();
        plant(new NodeChange.Clear(node(OTHER, 0, 0).key(), 0, 1, false), changed(OTHER, -1));
        assertFinds(USED_BUT_UNOWNED, WRONG_COUNT);
    }

    @Test
    void aBlockInTheCheckpointsChain() {
        kill();
        long place = contents.chain().getFirst().mirror();
        plant(
                map(node(OTHER, 0, 0), 5, place, 7),
                changed(OTHER, 1),
                new SpaceChange.Take(Use.DATA, new Run(place, 1)));
        assertFinds(MISPLACED);
    }

    @Test
    void aNodeInTheJournal() {
        kill();
        long place = sim.geometry().journalPlace();
        plant(new NodeChange.SetRoot(tree(OTHER).number(), new NodeRef(place, place + 1, 0), 0));
        assertFinds(MISPLACED);
    }

    @Test
    void aWrongCountOfAMap() {
        kill();
        plant(changed(SNAPSHOT, 1));
        assertThat(assertFinds(WRONG_COUNT)).contains(SimPool.id(SNAPSHOT).toString(), "maps 160 blocks");
    }

    @Test
    void wrongCountsOfThePool() {
        kill();
        plant(new SpaceChange.Counts(
                contents.space().replicaBlocks() - 1, contents.space().ownBlocks() + 2));
        assertThat(assertFinds(WRONG_COUNT)).contains("the replicas own", "the space map's nodes own");
    }

    @Test
    void theSpaceMapsIndexMayUnderstateButNotOverstate() {
        kill();
        Tree space = contents.space().tree();
        TreeNode parent = node(space, 1, 0);
        NodeRef bitmap = parent.bytes().child(0);
        int used =
                node(space, 0, 0).bytes().bits(PoolSettings.SMALL.chunkBlocks()).cardinality();
        // A copy onto itself is refused, so the node is made dirty by way of a free place.
        NodeRef spare =
                new NodeRef(sim.geometry().journalMirror() - 1, sim.geometry().journalMirror() - 2, 0);
        plant(
                new NodeChange.Copy(NodeKind.INDEX, parent.ref(), spare),
                new NodeChange.Copy(NodeKind.INDEX, spare, parent.ref()),
                new NodeChange.Link(parent.key(), 0, bitmap, 0));
        assertThat(check().problems()).isEmpty();
        plant(new NodeChange.Link(parent.key(), 0, bitmap, used + 1));
        assertThat(assertFinds(WRONG_COUNT)).contains("the space map's index");
    }

    @Test
    void aNodeWithOneCopyDamagedAndThenBoth() {
        kill();
        NodeRef page = node(SNAPSHOT, 0, 0).ref();
        sim.disk.rot(page.mirror() * BLOCK_BYTES);
        assertThat(assertFinds(DAMAGED_COPY)).contains("block " + page.mirror());
        sim.disk.rot(page.key() * BLOCK_BYTES);
        assertThat(assertFinds(LOST_NODE)).contains("at offset 0 is damaged in both copies");
        sim.disk.makeUnreadable(page.key() * BLOCK_BYTES);
        assertThat(assertFinds(LOST_NODE)).contains("cannot be read");
    }

    @Test
    void aDamagedCheckpoint() {
        kill();
        NodeRef block = contents.chain().getFirst();
        sim.disk.rot(block.key() * BLOCK_BYTES);
        assertFinds(DAMAGED_COPY);
        sim.disk.rot(block.mirror() * BLOCK_BYTES);
        assertFinds(CANNOT_OPEN);
    }

    @Test
    void aRottenBlockIsBadUnlessACrashExplainsIt() {
        kill();
        sim.disk.rot(node(OTHER, 0, 0).bytes().place(1) * BLOCK_BYTES);
        CheckReport afterCrash = check();
        assertThat(afterCrash.problems()).isEmpty();
        assertThat(afterCrash.summary().unsureBlocks()).isOne();

        sim.open().close();
        assertThat(assertFinds(BAD_BLOCK)).contains("at offset 4096 fails its checksum");
        assertThat(SimCheck.run(sim.disk, new PoolCheck.Options(false, 1 << 20, sim.scratch()::left))
                        .problems())
                .isEmpty();
    }

    /** With room for a single chunk, each has a pass of its own. */
    private String assertFinds(Problem.Kind... kinds) {
        CheckReport report = check();
        assertThat(report.counts().keySet()).as("%s", report.problems()).containsExactlyInAnyOrder(kinds);
        CheckReport inPasses = SimCheck.run(sim.disk, new PoolCheck.Options(true, 0, sim.scratch()::left));
        assertThat(inPasses.counts()).isEqualTo(report.counts());
        return report.problems().toString();
    }

    private CheckReport check() {
        long changes = sim.disk.writes + sim.disk.flushes + sim.disk.discards;
        CheckReport report = sim.check();
        assertThat(sim.disk.writes + sim.disk.flushes + sim.disk.discards).isEqualTo(changes);
        return report;
    }

    /** Reads the contents from a copy of the disk, which stays open for look-ups. */
    private void kill() {
        sim.kill();
        PoolDisk disk = new PoolDisk("copy", SimCheck.copyOf(sim.disk).open(loop), loop);
        CacheMemory cache = new CacheMemory(1 << 20, ByteBuffer::allocate);
        new PoolReader(disk, loop, cache, sim.scratch()::left, _ -> {}, refusal -> {
                    throw new AssertionError(refusal);
                })
                .read(read -> contents = read);
        loop.runUntil(() -> contents != null);
    }

    private Tree tree(int replica) {
        return contents.catalog().entries().stream()
                .filter(entry -> entry.id().equals(SimPool.id(replica)))
                .findFirst()
                .orElseThrow()
                .map()
                .tree();
    }

    private TreeNode node(int replica, int level, long leaf) {
        return node(tree(replica), level, leaf);
    }

    private TreeNode node(Tree tree, int level, long leaf) {
        List<TreeNode> found = new ArrayList<>();
        contents.nodes().attempt(() -> found.add(tree.nodeAt(level, leaf)), status -> {
            throw new AssertionError(status);
        });
        loop.runUntil(() -> !found.isEmpty());
        return found.getFirst();
    }

    private static Change map(TreeNode page, int block, long place, int checksum) {
        return new NodeChange.Place(page.key(), block, place, new int[] {checksum});
    }

    private Change changed(int replica, int moreBlocks) {
        return new CatalogChange.Changed(tree(replica).number(), moreBlocks);
    }

    private void plant(Change... changes) {
        ByteBuf records = Unpooled.buffer();
        Stream.of(changes).forEach(change -> change.write(records));
        MemorySegment memory = sim.scratch().open(contents.root().poolId()).memory();
        try {
            ScratchMemory.resume(memory, contents.root(), sim.scratch().bootId(), memory.get(JAVA_LONG, TAIL_END_AT))
                    .appendToTail(records.array(), records.writerIndex());
        } catch (Refusal e) {
            throw new AssertionError(e);
        }
    }
}
