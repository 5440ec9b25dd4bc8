package io.stowage.store.format1;

import io.stowage.store.format.Inheritance;
import io.stowage.store.format.MirroredBlocks;
import io.stowage.store.format.NodeRef;

/**
 * The keys of inherited nodes, and of the run table. The replicas of an upgraded pool are numbered in the order of their
 * families and ranks, and a family is known by the number of its first.
 */
final class InheritedKeys {
    static final int RUN_BYTES = 16;
    static final int RUNS_PER_BLOCK = (MirroredBlocks.PAYLOAD_BYTES - Integer.BYTES) / RUN_BYTES;

    private static final long PAGE = 1L << 46;
    private static final long INDEX = 1L << 47;
    private static final int MEMBER_BITS = 14;
    private static final int MEMBER_MASK = (1 << MEMBER_BITS) - 1;
    private static final int POSITION_BITS = 28;
    private static final int LEVEL_MASK = 15;
    private static final int EXTENT_INDEX_BITS = 32;

    private InheritedKeys() {}

    /** @param page counts the pages of all extents */
    static NodeRef page(long page, int tag) {
        return new NodeRef(PAGE | page, 0, tag);
    }

    static boolean isPage(NodeRef ref) {
        return (ref.key() & (PAGE | INDEX)) == PAGE;
    }

    static long pageOf(NodeRef ref) {
        return ref.key() - PAGE;
    }

    /** @param position counts the nodes of that level */
    static NodeRef index(int family, int member, int level, long position) {
        return new NodeRef(INDEX | (long) member << Integer.SIZE | (long) level << POSITION_BITS | position, family, 0);
    }

    static boolean isIndex(NodeRef ref) {
        return (ref.key() & (PAGE | INDEX)) == INDEX && ref.mirror() <= memberOf(ref) && levelOf(ref) > 0;
    }

    static int familyOf(NodeRef ref) {
        return (int) ref.mirror();
    }

    static int memberOf(NodeRef ref) {
        return (int) (ref.key() >>> Integer.SIZE) & MEMBER_MASK;
    }

    static int levelOf(NodeRef ref) {
        return (int) (ref.key() >>> POSITION_BITS) & LEVEL_MASK;
    }

    static long positionOf(NodeRef ref) {
        return ref.key() & ((1L << POSITION_BITS) - 1);
    }

    /** A run says which extent the members of a family have at one index, from its rank on. */
    static long run(int family, long extentIndex, int rank) {
        return (((long) family << EXTENT_INDEX_BITS) + extentIndex) << MEMBER_BITS | rank;
    }

    static NodeRef runBlock(Inheritance inheritance, int block) {
        return new NodeRef(
                inheritance.runTable(0).place() + block, inheritance.runTable(1).place() + block, 0);
    }
}
