package io.stowage.store.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.store.PoolSettings;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.Refusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** A map's content is a place for each of a few blocks. */
class WitnessesTest {
    private static final int BLOCKS = 6;

    private final Map<BlockMap, long[]> content = new HashMap<>();
    private Catalog catalog;
    private long lastPlace;

    @Test
    void theyKnowWhetherAnyOtherMapHasABlock() throws Refusal {
        for (int seed = 0; seed < 60; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            start();
            for (int step = 0; step < 150; step++) {
                changeAtRandom(random);
                Family family = catalog.families().getFirst();
                for (BlockMap map : family.maps()) {
                    assertThat(sharedWith(map, family.witnesses(map)))
                            .as("seed %d, step %d", seed, step)
                            .isEqualTo(sharedWith(map, family.others(map)));
                }
            }
        }
    }

    @Test
    void aVolumeAndItsSnapshotsAskTheirNeighboursAlone() throws Refusal {
        CatalogEntry volume = start();
        for (int snapshot = 0; snapshot < 250; snapshot++) {
            copy(volume, create());
            write(volume, snapshot % BLOCKS);
        }
        Family family = catalog.family(volume.map());
        assertThat(family.witnesses(volume.map())).hasSize(1);
        assertThat(family.maps())
                .allSatisfy(map -> assertThat(family.witnesses(map)).hasSizeBetween(1, 2));
    }

    @Test
    void clonesOfOneSnapshotAskThatAlone() throws Refusal {
        CatalogEntry snapshot = start();
        List<CatalogEntry> clones = new ArrayList<>();
        for (int count = 0; count < 250; count++) {
            clones.add(create());
            copy(snapshot, clones.getLast());
        }
        clones.forEach(clone -> write(clone, 0));
        Family family = catalog.family(snapshot.map());
        assertThat(clones)
                .allSatisfy(clone -> assertThat(family.witnesses(clone.map())).containsExactly(snapshot.map()));
    }

    private void changeAtRandom(SplittableRandom random) throws Refusal {
        List<CatalogEntry> entries = new ArrayList<>(catalog.entries());
        CatalogEntry entry = entries.get(random.nextInt(random.nextBoolean() ? 1 : entries.size()));
        CatalogEntry other = entries.get(random.nextInt(entries.size()));
        int choice = random.nextInt(20);
        if (choice < 4) {
            copy(entry, create());
        } else if (choice < 5 && !entry.equals(other)) {
            copy(other, entry);
        } else if (choice < 7 && entries.size() > 1) {
            catalog.delete(other);
        } else if (choice < 11 && !catalog.retired().isEmpty()) {
            freeABlock(catalog.retired().iterator().next());
        } else {
            write(entry, random.nextInt(BLOCKS));
        }
    }

    private CatalogEntry start() throws Refusal {
        catalog = new Catalog(null, Geometry.of(1 << 30, PoolSettings.PRODUCTION));
        CatalogEntry first = create();
        first.map().tree().setRoot(new NodeRef(100, 200, 0), 1);
        content.put(first.map(), new long[BLOCKS]);
        return first;
    }

    private CatalogEntry create() throws Refusal {
        int serial = catalog.nextNumber();
        catalog.create(serial, new UUID(0, serial), new UUID(0, 0), 1 << 20, serial);
        return catalog.entry(serial);
    }

    private void copy(CatalogEntry source, CatalogEntry target) throws Refusal {
        catalog.share(target, source, catalog.nextNumber());
        content.put(target.map(), content.get(source.map()).clone());
    }

    private void write(CatalogEntry entry, int block) {
        content.get(entry.map())[block] = ++lastPlace;
        catalog.changed(entry.map(), 0);
    }

    private void freeABlock(BlockMap retired) throws Refusal {
        int block = (int) retired.tree().firstLeaf();
        content.get(retired)[block] = 0;
        catalog.freed(retired, block + 1 < BLOCKS ? block + 1 : retired.tree().span(1));
    }

    /** A bit for each block. */
    private int sharedWith(BlockMap map, List<BlockMap> others) {
        int shared = 0;
        for (BlockMap other : others) {
            for (int block = 0; block < BLOCKS; block++) {
                long place = content.get(map)[block];
                shared |= place != 0 && place == content.get(other)[block] ? 1 << block : 0;
            }
        }
        return shared;
    }
}
