package io.stowage.store.format1;

import java.util.ArrayList;
import java.util.List;

/** Replicas that were cloned from one another, by rank, and their maps. A clone ranks right after its source. */
final class ExtentFamily {
    final List<ExtentReplica> members = new ArrayList<>(1);
    final Columns columns = new Columns();

    ExtentFamily(ExtentReplica founder) {
        members.add(founder);
    }

    /** Takes in a replica that has no map yet. */
    void addAfter(ExtentReplica source, ExtentReplica clone) {
        int rank = members.indexOf(source);
        columns.insertAfter(rank);
        members.add(rank + 1, clone);
    }

    void remove(ExtentReplica member) {
        int rank = members.indexOf(member);
        members.remove(rank);
        if (!members.isEmpty()) {
            columns.remove(rank, members.size());
        }
    }

    /** Puts an extent at the index, or a hole for {@link IntMap#NONE}. */
    void map(ExtentReplica member, int index, int extent) {
        columns.put(index, columns.get(index).with(members.indexOf(member), extent, members.size()));
    }
}
