package io.stowage.store.io;

import io.stowage.store.catalog.Catalog;
import io.stowage.store.edit.Admission;
import io.stowage.store.edit.CatalogEditor;
import io.stowage.store.journal.Journal;

/** What every replica of a pool uses. */
public record ReplicaServices(
        Calls calls,
        Reads reads,
        Writes writes,
        Clears clears,
        MapQueries queries,
        Journal journal,
        Admission admission,
        CatalogEditor editor,
        Catalog catalog) {}
