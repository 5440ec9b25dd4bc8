package io.stowage.volume.repair;

import io.stowage.replica.BlockSurvey;
import io.stowage.store.BlockState;
import java.util.ArrayList;
import java.util.List;

/**
 * Decides from the replicas' digests of a range which blocks go from where to where. A replica is its index in the
 * list.
 */
final class RepairPlan {
    enum Action {
        COPY,
        UNMAP,
        POISON
    }

    /** A run of blocks with the same treatment. Bit n of the sinks stands for replica n. */
    record Run(Action action, int source, int sinks, int firstBlock, int blocks) {
        boolean reaches(int replica) {
            return (sinks & (1 << replica)) != 0;
        }
    }

    /** Tells whether a replica had a dirty mark on a block. */
    interface Marked {
        boolean at(int replica, int block);
    }

    private final List<Run> runs = new ArrayList<>();
    private int unrecoverableBlocks;

    /**
     * Plans to make all replicas equal. For each block the source is the sound copy that most replicas have, or the
     * first one on a tie. A marked copy wins over an unmarked one: the unmarked replica missed the change, perhaps
     * because its disk was put back to an earlier state.
     *
     * @param sources how many of the replicas, from the first on, are in sync
     * @param acceptUnsure where no copy is sound, take one whose checksum a power cut may have left stale
     */
    RepairPlan(List<BlockSurvey> surveys, int sources, int blocks, boolean acceptUnsure, Marked marked) {
        for (int block = 0; block < blocks; block++) {
            int source = chooseSource(surveys, sources, block, acceptUnsure, marked);
            if (source < 0) {
                unrecoverableBlocks++;
                add(Action.POISON, 0, toPoison(surveys, sources, block), block);
            } else {
                boolean hole = surveys.get(source).state(block) == BlockState.HOLE;
                add(hole ? Action.UNMAP : Action.COPY, source, differing(surveys, source, block), block);
            }
        }
    }

    List<Run> runs() {
        return runs;
    }

    int unrecoverableBlocks() {
        return unrecoverableBlocks;
    }

    private static int chooseSource(
            List<BlockSurvey> surveys, int sources, int block, boolean acceptUnsure, Marked marked) {
        int best = -1;
        int bestVotes = 0;
        int unsure = -1;
        for (int replica = 0; replica < sources; replica++) {
            int votes = surveys.get(replica).sound(block)
                    ? votesFrom(replica, surveys, sources, block) + (marked.at(replica, block) ? sources : 0)
                    : 0;
            if (votes > bestVotes) {
                best = replica;
                bestVotes = votes;
            }
            if (acceptUnsure && unsure < 0 && surveys.get(replica).state(block) == BlockState.UNSURE) {
                unsure = replica;
            }
        }
        return best >= 0 ? best : unsure;
    }

    private static int votesFrom(int replica, List<BlockSurvey> surveys, int sources, int block) {
        int votes = 1;
        for (int other = replica + 1; other < sources; other++) {
            votes += surveys.get(other).sameBlock(surveys.get(replica), block) ? 1 : 0;
        }
        return votes;
    }

    /** An unsure source is among its own sinks: writing the block gives it a fresh checksum. */
    private static int differing(List<BlockSurvey> surveys, int source, int block) {
        BlockSurvey wanted = surveys.get(source);
        int sinks = 0;
        for (int replica = 0; replica < surveys.size(); replica++) {
            if (!wanted.sound(block) || !surveys.get(replica).sameBlock(wanted, block)) {
                sinks |= 1 << replica;
            }
        }
        return sinks;
    }

    /**
     * A joiner must not go on to serve its old block, or zeros, in place of the lost one. That goes for a block that it
     * cannot read too, since a read error may pass.
     */
    private static int toPoison(List<BlockSurvey> surveys, int sources, int block) {
        int sinks = 0;
        for (int replica = 0; replica < surveys.size(); replica++) {
            if (replica >= sources || surveys.get(replica).state(block) != BlockState.BAD) {
                sinks |= 1 << replica;
            }
        }
        return sinks;
    }

    private void add(Action action, int source, int sinks, int block) {
        if (sinks == 0) {
            return;
        }
        Run last = runs.isEmpty() ? null : runs.getLast();
        if (last != null && last.equals(new Run(action, source, sinks, block - last.blocks(), last.blocks()))) {
            runs.set(runs.size() - 1, new Run(action, source, sinks, last.firstBlock(), last.blocks() + 1));
        } else {
            runs.add(new Run(action, source, sinks, block, 1));
        }
    }
}
