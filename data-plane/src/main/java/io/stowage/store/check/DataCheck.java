package io.stowage.store.check;

import io.netty.buffer.ByteBuf;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.catalog.RegionSet;
import io.stowage.store.checksums.BlockChecksums;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Run;
import io.stowage.store.open.PoolContents;
import io.stowage.store.space.PlaceSet;
import io.stowage.store.tree.NodeBytes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Reads the blocks of pages, a shared one once, and compares them with their checksums. */
final class DataCheck {
    private static final int READS_AT_ONCE = 4;

    private final PoolDisk disk;
    private final PoolContents pool;
    private final Owners owners;
    private final Findings findings;
    private final Geometry geometry;
    private long verifiedBlocks;
    private long unsureBlocks;

    DataCheck(PoolDisk disk, PoolContents pool, Owners owners, Findings findings) {
        this.disk = disk;
        this.pool = pool;
        this.owners = owners;
        this.findings = findings;
        geometry = pool.root().geometry();
    }

    long verifiedBlocks() {
        return verifiedBlocks;
    }

    long unsureBlocks() {
        return unsureBlocks;
    }

    /** @param pages the different ones at one position */
    void verify(List<TreeWalk.Found> pages, Runnable then) {
        List<TreeWalk.Found> inUse = pages.stream()
                .filter(page -> !owners.replicas(page.visit()).isEmpty())
                .toList();
        PlaceSet places = new PlaceSet();
        for (TreeWalk.Found page : inUse) {
            IntStream.range(0, geometry.pageBlocks())
                    .filter(page.bytes()::hasData)
                    .forEach(block -> places.add(new Run(page.bytes().place(block), 1)));
        }
        Map<Long, Integer> checksums = new HashMap<>();
        List<Consumer<Runnable>> reads = new ArrayList<>();
        for (long place = places.next(0); place >= 0; ) {
            Run run = places.runAt(place, geometry.pageBlocks());
            reads.add(ended -> read(run, checksums, ended));
            place = places.next(run.end());
        }
        disk.inLanes(READS_AT_ONCE, reads.iterator(), () -> {
            verifiedBlocks += checksums.size();
            inUse.forEach(page -> compare(page, checksums));
            then.run();
        });
    }

    /** Leaves out the blocks that cannot be read. */
    private void read(Run run, Map<Long, Integer> checksums, Runnable then) {
        ByteBuf buffer = disk.allocate(run.bytes());
        disk.read(run.position(), buffer, 0, run.bytes(), unreadable -> {
            int[] found = BlockChecksums.of(buffer, 0, run.count());
            buffer.release();
            for (int i = unreadable.nextClearBit(0); i < found.length; i = unreadable.nextClearBit(i + 1)) {
                checksums.put(run.place() + i, found[i]);
            }
            then.run();
        });
    }

    private void compare(TreeWalk.Found page, Map<Long, Integer> checksums) {
        NodeBytes bytes = page.bytes();
        for (int block = 0; block < geometry.pageBlocks(); block++) {
            if (bytes.isHole(block) || bytes.place(block) == NodeBytes.LOST_PLACE) {
                continue;
            }
            Integer found = checksums.get(bytes.place(block));
            if (!bytes.hasData(block)) {
                bad(page, block, "is recorded as bad");
            } else if (found == null) {
                bad(page, block, "cannot be read from block " + bytes.place(block));
            } else if (found != bytes.checksum(block) && isUnsure(page.visit())) {
                unsureBlocks++;
            } else if (found != bytes.checksum(block)) {
                bad(page, block, "fails its checksum in block " + bytes.place(block));
            }
        }
    }

    private void bad(TreeWalk.Found page, int block, String reason) {
        findings.add(Problem.Kind.BAD_BLOCK, "the data of " + owners.describe(page.visit(), block) + " " + reason);
    }

    /** A crash may part an overwritten block from its checksum, but only in a marked region. */
    private boolean isUnsure(TreeWalk.Visit page) {
        int region = (int) (owners.offset(page, 0) / geometry.regionBytes());
        boolean crashed = pool.left() != PoolContents.Left.CLOSED;
        return owners.replicas(page).stream()
                .allMatch(entry -> (crashed || (entry.flags() & CatalogEntry.CHECKSUMS_UNSURE) != 0)
                        && entry.regions(RegionSet.MARKED).contains(region));
    }
}
