package io.stowage.store.edit;

import io.stowage.store.format.NodeRef;
import io.stowage.store.format.Run;
import java.util.List;

/** What an edit must know of the pages that an upgraded pool has from format 1. */
public interface InheritedTables {
    /** For a pool that was never of format 1. */
    InheritedTables NONE = _ -> List.of();

    /** The places that are free once no map has this inherited node. */
    List<Run> freedWith(NodeRef node);

    /** The places that have the checksums of this inherited page. */
    default List<Run> tablesOf(NodeRef page) {
        return List.of();
    }

    /** How many pages in a row have their checksums in one block. */
    default int pagesPerBlock() {
        return 1;
    }
}
