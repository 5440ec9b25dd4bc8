package io.stowage.store.catalog;

/** The sets of regions that the catalog keeps for each replica. The order is part of the format. */
public enum RegionSet {
    /** The coarse marks. */
    MARKED,
    /** Those with pages whose blocks are worth gathering. */
    SCATTERED
}
