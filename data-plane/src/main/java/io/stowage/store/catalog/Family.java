package io.stowage.store.catalog;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Maps that were copied from one another, in a row. A copy stands right before its source, so a volume's snapshots
 * stand before it, oldest first. The histories of any two parted at the earliest split between them. The clock ticks
 * with each copy.
 */
public final class Family {
    private final List<BlockMap> maps = new ArrayList<>(1);
    private final Map<BlockMap, List<BlockMap>> witnesses = new HashMap<>(0);
    private long clock;

    public List<BlockMap> maps() {
        return Collections.unmodifiableList(maps);
    }

    /** Whether a change to the map has to be recorded, because it is the first since a copy was made. */
    public boolean isUnchanged(BlockMap map) {
        return map.changedAt() != clock;
    }

    void append(BlockMap map) {
        maps.add(map);
        clock = Math.max(clock, Math.max(map.changedAt(), map.splitAt() + 1));
        witnesses.clear();
    }

    void addCopy(BlockMap source, BlockMap copy) {
        copy.tree().setRoot(source.tree().root(), source.tree().height());
        copy.changed(source.changedAt(), source.mappedBlocks());
        copy.splitAt(source.splitAt());
        source.splitAt(clock++);
        source.tree().disown();
        maps.add(maps.indexOf(source), copy);
        witnesses.clear();
    }

    void changed(BlockMap map, long moreBlocks) {
        if (isUnchanged(map)) {
            witnesses.clear();
        }
        map.changed(clock, moreBlocks);
    }

    void giveUpBefore(BlockMap map, long page) {
        if (map.tree().firstLeaf() == 0) {
            witnesses.clear();
        }
        map.tree().giveUpBefore(page);
    }

    void remove(BlockMap map) {
        int rank = maps.indexOf(map);
        maps.remove(rank);
        if (rank < maps.size()) {
            BlockMap next = maps.get(rank);
            next.splitAt(Math.min(next.splitAt(), map.splitAt()));
        }
        witnesses.clear();
    }

    public List<BlockMap> others(BlockMap map) {
        return maps.stream().filter(other -> !other.equals(map)).toList();
    }

    /**
     * The maps to ask whether something of this map is shared: if none of them has it, no other has. For a volume and
     * its snapshots these are the two neighbours, however many snapshots there are.
     */
    public List<BlockMap> witnesses(BlockMap map) {
        if (maps.size() == 1) {
            return List.of();
        }
        return witnesses.computeIfAbsent(map, _ -> findWitnesses(maps.indexOf(map)));
    }

    private record Candidate(BlockMap map, long splitFromAsker) {
        /** It shows the state in which the two parted. So the asker wrote what it lacks after that. */
        boolean showsTheSplit() {
            return unchangedSince(map) <= splitFromAsker;
        }
    }

    /** No map that parted from the asker before a block was written can have it, on whichever side it stands. */
    private List<BlockMap> findWitnesses(int rank) {
        List<Candidate> candidates = new ArrayList<>(2);
        addCandidates(rank, -1, candidates);
        addCandidates(rank, 1, candidates);
        Optional<Candidate> latest = candidates.stream()
                .filter(Candidate::showsTheSplit)
                .max(Comparator.comparingLong(Candidate::splitFromAsker));
        long answeredUntil = latest.map(Candidate::splitFromAsker).orElse(-1L);
        return Stream.concat(latest.stream(), candidates.stream().filter(next -> next.splitFromAsker > answeredUntil))
                .map(Candidate::map)
                .toList();
    }

    /** A map that has not changed since some time answers for those beyond it that parted from it later. */
    private void addCandidates(int rank, int direction, List<Candidate> found) {
        long splitFromAsker = Long.MAX_VALUE;
        long answeredFrom = Long.MAX_VALUE;
        for (int next = rank + direction; next >= 0 && next < maps.size(); next += direction) {
            long split = maps.get(direction < 0 ? next + 1 : next).splitAt();
            splitFromAsker = Math.min(splitFromAsker, split);
            if (split < answeredFrom) {
                found.add(new Candidate(maps.get(next), splitFromAsker));
                if (found.getLast().showsTheSplit()) {
                    return;
                }
                answeredFrom = unchangedSince(maps.get(next));
            }
        }
    }

    /** A map that is being freed loses its pages without a change being recorded, so it answers for no other. */
    private static long unchangedSince(BlockMap map) {
        return map.tree().firstLeaf() > 0 ? Long.MAX_VALUE : map.changedAt();
    }
}
