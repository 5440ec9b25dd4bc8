package io.stowage.store;

import static io.stowage.store.ReplicaModel.BLOCKS_MAX;
import static io.stowage.store.ReplicaModel.require;
import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.stowage.store.ReplicaModel.History;
import io.stowage.store.ReplicaModel.Watch;
import io.stowage.store.StoredReplica.Done;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.roaringbitmap.RoaringBitmap;

/** Makes random calls to a pool, as many at once as the contract allows, and checks each answer against the model. */
final class Workload {
    private static final int LARGE_FAMILY = 8;

    /** What a stretch of calls has most of. */
    enum Mix {
        EVEN,
        LONG_WRITES,
        SINGLE_BLOCKS,
        SNAPSHOTS
    }

    final List<ReplicaModel> models = new ArrayList<>();
    /** The stamps whose block on disk was damaged. */
    final Set<Long> rotten = new HashSet<>();

    final Set<Reached> reached = EnumSet.noneOf(Reached.class);
    final Layout layout;

    Pool pool;
    Mix mix = Mix.EVEN;
    int inFlight;
    /** The disk is broken, so any call may fail. */
    boolean broken;
    /** The host may have no room, so a change may be refused that needs none in the pool. */
    boolean hostIsShort;

    private final RandomGenerator random;
    private final int replicasMax;
    private final boolean ownChecksums;
    private final MapChecks checks;
    private final Set<Long> mayBeShared = new HashSet<>();
    private long nextStamp = 1;
    private long nextId = 1;
    private boolean inCall;
    private boolean closing;
    private boolean knowsSharing = true;

    /** For a pool that was of format 1, where equal stamps do not mean a shared block. */
    Workload(RandomGenerator random) {
        this(random, Layout.DENSE, 4, false);
        knowsSharing = false;
    }

    /** @param ownChecksums all blocks have one CRC32C, which then cannot tell new data from stale */
    Workload(RandomGenerator random, Layout layout, int replicasMax, boolean ownChecksums) {
        this.random = random;
        this.layout = layout;
        this.replicasMax = replicasMax;
        this.ownChecksums = ownChecksums;
        checks = new MapChecks(layout, reached);
    }

    void callSomething() {
        inCall = true;
        ReplicaModel model = anyModel();
        StoredReplica replica = model == null ? null : pool.replica(model.id);
        if (replica == null || random.nextInt(mix == Mix.SNAPSHOTS ? 4 : 30) == 0) {
            create(replica == null ? null : model);
        } else if (random.nextInt(mix == Mix.SNAPSHOTS ? 20 : 100) == 0) {
            revertOrDelete(model, replica);
        } else if (random.nextInt(mix == Mix.EVEN ? 4 : 8) == 0) {
            callOnWhole(model, replica);
        } else {
            callOnRange(model, replica);
        }
        inCall = false;
    }

    /** The oldest replica gets more calls, as a volume does than its snapshots. */
    private ReplicaModel anyModel() {
        return models.isEmpty() ? null : models.get(random.nextInt(4) == 0 ? 0 : random.nextInt(models.size()));
    }

    private void callOnRange(ReplicaModel model, StoredReplica replica) {
        int size = layout.blocksBefore(replica.sizeBytes());
        boolean longWrites = mix == Mix.LONG_WRITES;
        int first = random.nextInt(longWrites || random.nextBoolean() ? size : Math.min(size, 24));
        int countMax = mix == Mix.SINGLE_BLOCKS ? 1 : longWrites || random.nextInt(4) == 0 ? 48 : 3;
        int count = 1 + random.nextInt(Math.min(Math.min(size - first, layout.neighbours(first)), countMax));
        int choice = mix != Mix.EVEN && random.nextBoolean() ? 0 : random.nextInt(20);
        if (model.changing.get(first, first + count).cardinality()
                        + model.reading.get(first, first + count).cardinality()
                > 0) {
            return;
        }
        if (choice < 10) {
            write(model, replica, first, count);
        } else if (choice < 13) {
            unmap(model, replica, first, count);
        } else if (choice < 14) {
            replica.poison(layout.offset(first), BLOCK_BYTES, change(model, first, 1, ReplicaModel.POISONED, 0));
            noteMarks(model, replica, first, 1);
        } else if (choice < 16) {
            inspect(model, replica, first, count, _ -> {});
        } else if (choice < 19) {
            read(model, replica, first, count);
        } else {
            mapping(model, replica, first);
        }
    }

    private void callOnWhole(ReplicaModel model, StoredReplica replica) {
        int choice = random.nextInt(40);
        if (choice < 14) {
            replica.flush(expect(model.beginFlush()));
        } else if (choice < 21) {
            replica.openMarkWindow();
            model.window = new RoaringBitmap();
        } else if (choice < 29) {
            clearMarks(model, replica);
        } else if (choice < 32) {
            storeLabel(model, replica);
        } else if (choice < 34) {
            RoaringBitmap added = layout.granules(random.nextInt(layout.blocksBefore(replica.sizeBytes())), 1);
            model.mark(added);
            replica.addMarks(added, expect(() -> model.answeredMarks.or(RoaringBitmap.and(added, model.marks))));
        } else if (choice < 35) {
            int size = Math.min(BLOCKS_MAX, model.sizeBlocks.possible().getLast() + random.nextInt(40));
            replica.grow(layout.sizeBytes(size), unlessDeleted(model, durably(model.sizeBlocks, size)));
        } else {
            require(broken || sameBits(replica.marks(), model.marks), "Marks differ");
            queryMaps(model, replica);
        }
    }

    /** All have one length, so that one can always take the place of another. */
    private String newLabel() {
        return Long.toString(100_000_000 + nextStamp++);
    }

    private void storeLabel(ReplicaModel model, StoredReplica replica) {
        // A label may pass a revert that waits for requests.
        if (model.revertsInFlight > 0) {
            return;
        }
        storeLabel(model, replica, random.nextInt(8) == 0 ? 700 : 1);
    }

    void storeLabel(ReplicaModel model, StoredReplica replica, int repeats) {
        String label = newLabel().repeat(repeats);
        boolean fits = repeats == 1 && !model.label.possible().contains("");
        Done done = unlessDeleted(model, durably(model.label, label));
        replica.storeLabel(label.getBytes(UTF_8), fits ? needsNoRoom(Reached.LABEL_IN_A_FULL_POOL, done) : done);
    }

    private void revertOrDelete(ReplicaModel model, StoredReplica replica) {
        ReplicaModel source = anyModel();
        if (random.nextBoolean() || source.equals(model) || pool.replica(source.id) == null) {
            delete(model);
            return;
        }
        String label = newLabel();
        boolean fits = !model.label.possible().contains("");
        int size = layout.blocksBefore(replica.sizeBytes());
        Done labelled = durably(model.label, label);
        Done done = fits ? needsNoRoom(Reached.REVERT_IN_A_FULL_POOL, labelled) : labelled;
        Runnable reverted = model.beginRevert(source);
        share(source, model);
        model.revertsInFlight++;
        model.revertsAsked++;
        pool.revertReplica(model.id, source.id, label.getBytes(UTF_8), status -> {
            model.revertsInFlight--;
            if (status == StoreStatus.OK) {
                reverted.run();
                reached.add(Reached.REVERT);
            }
            if (status == StoreStatus.FAILED && source.sizeBlocks.possible().getLast() > size) {
                labelled.done(StoreStatus.NO_SPACE);
            } else {
                done.done(status);
            }
        });
    }

    void delete(ReplicaModel model) {
        model.deleted = true;
        pool.deleteReplica(model.id, needsNoRoom(Reached.DELETION_IN_A_FULL_POOL, durably(model.exists, false)));
    }

    private void share(ReplicaModel source, ReplicaModel taker) {
        source.blocks.forEach(history -> mayBeShared.addAll(history.possible()));
        source.hasRelatives = true;
        taker.hasRelatives = true;
    }

    /** No call is in flight, and all that was deleted has been freed. */
    void noteRest() {
        models.removeIf(model -> !model.exists.possible().contains(true));
        mayBeShared.clear();
        Set<Long> seen = new HashSet<>();
        for (ReplicaModel model : models) {
            for (History<Long> history : model.blocks) {
                history.possible().stream().filter(stamp -> !seen.add(stamp)).forEach(mayBeShared::add);
            }
        }
    }

    private boolean isUnshared(ReplicaModel model, int first, int count) {
        return model.blocks.subList(first, first + count).stream()
                .flatMap(history -> history.possible().stream())
                .allMatch(stamp -> stamp > 0 && !mayBeShared.contains(stamp));
    }

    private Done needsNoRoom(Reached ifFull, Done done) {
        boolean full = pool.usedBytes() == pool.capacityBytes();
        return status -> {
            require(
                    status != StoreStatus.NO_SPACE || broken || hostIsShort || !knowsSharing,
                    "No room for what needs none: " + ifFull);
            if (full && status == StoreStatus.OK) {
                reached.add(ifFull);
            }
            done.done(status);
        };
    }

    /** A deletion passes the changes that wait for the journal. */
    private static Done unlessDeleted(ReplicaModel model, Done done) {
        return status -> done.done(status == StoreStatus.FAILED && model.deleted ? StoreStatus.NO_SPACE : status);
    }

    private static boolean sameBits(RoaringBitmap one, RoaringBitmap other) {
        return RoaringBitmap.xorCardinality(one, other) == 0;
    }

    void clearMarks(ReplicaModel model, StoredReplica replica) {
        replica.clearMarksBeforeWindow();
        if (model.window != null) {
            model.marks = model.window;
            model.answeredMarks.and(model.marks);
            model.window = null;
        }
    }

    /** Asks all that can be asked about a replica's map, alone and beside another's. */
    void queryMaps(ReplicaModel model, StoredReplica replica) {
        ReplicaModel any = anyModel();
        ReplicaModel other = pool.replica(any.id) == null ? model : any;
        Watch ours = model.new Watch();
        Watch theirs = other.new Watch();
        List<Watch> others = models.stream()
                .filter(each -> !each.equals(model) && pool.replica(each.id) != null)
                .map(each -> each.new Watch())
                .toList();
        int size = layout.blocksBefore(replica.sizeBytes());
        checks.allocatedAndDifferences(ours, theirs, replica.allocated(), replica.differences(other.id), size);
        if (!knowsSharing) {
            return;
        }
        checks.mappedBytes(ours, replica.mappedBytes());
        int first = random.nextBoolean() ? 0 : random.nextInt(BLOCKS_MAX);
        int end = random.nextBoolean() ? BLOCKS_MAX : random.nextInt(first, BLOCKS_MAX) + 1;
        boolean alone = random.nextInt(4) == 0;
        Query changed = query(model, other);
        replica.changedBlocks(
                alone ? null : other.id,
                layout.offset(first),
                layout.sizeBytes(end) - layout.offset(first),
                (status, found) -> changed.ended(
                        status, () -> checks.changedBlocks(ours, alone ? null : theirs, first, end, found)));
        Query apart = query(model, other);
        replica.bytesNotIn(
                other.id, (status, bytes) -> apart.ended(status, () -> checks.bytesNotIn(ours, theirs, bytes)));
        Query own = query(model, model);
        replica.ownBytes((status, bytes) -> own.ended(status, () -> checks.ownBytes(ours, others, mayBeShared, bytes)));
    }

    private interface Query {
        void ended(StoreStatus status, Runnable check);
    }

    /** A query fails if one of its replicas is deleted or reverted meanwhile, or the pool is being closed. */
    private Query query(ReplicaModel one, ReplicaModel other) {
        int revertsEnded = one.revertsAsked - one.revertsInFlight + other.revertsAsked - other.revertsInFlight;
        Done done = expect(() -> {});
        return (status, check) -> {
            if (status == StoreStatus.OK) {
                check.run();
            }
            boolean excused =
                    closing || one.deleted || other.deleted || one.revertsAsked + other.revertsAsked > revertsEnded;
            done.done(excused ? StoreStatus.OK : status);
        };
    }

    void close(Runnable closed) {
        closing = true;
        pool.close(closed);
    }

    /** The calls in flight will never be answered. */
    void forgetCalls() {
        inFlight = 0;
        closing = false;
        for (ReplicaModel model : models) {
            model.revertsInFlight = 0;
            model.deleted = false;
            model.reading.clear();
            model.changing.clear();
        }
    }

    /** Only if the pool may have a large family. */
    boolean cloneAny() {
        ReplicaModel source = replicasMax > LARGE_FAMILY ? anyModel() : null;
        if (source != null && pool.replica(source.id) != null) {
            create(source);
        }
        return source != null;
    }

    void create(ReplicaModel source) {
        models.removeIf(model -> !model.exists.possible().contains(true));
        if (models.size() >= replicasMax) {
            return;
        }
        boolean clone = source != null && random.nextInt(replicasMax) > 0;
        int least = clone ? source.sizeBlocks.possible().getLast() : 1;
        int size = clone && random.nextInt(4) > 0 ? least : random.nextInt(least, BLOCKS_MAX + 1);
        ReplicaModel model = new ReplicaModel(new UUID(0, nextId++), size);
        models.add(model);
        String text = newLabel();
        byte[] label = text.getBytes(UTF_8);
        model.label.answered = model.label.add(text);
        Done durable = durably(model.exists, true);
        Done created = status -> {
            if (status == StoreStatus.NO_SPACE) {
                models.remove(model);
            }
            durable.done(status);
        };
        if (!clone) {
            pool.createReplica(model.id, model.id, layout.sizeBytes(size), label, created);
            return;
        }
        model.copyBlocksOf(source);
        share(source, model);
        pool.cloneReplica(source.id, model.id, model.id, layout.sizeBytes(size), label, status -> {
            if (status == StoreStatus.OK) {
                noteClone(source, model);
            }
            boolean outgrown = status == StoreStatus.FAILED
                    && !broken
                    && source.sizeBlocks.possible().getLast() > size;
            created.done(outgrown ? StoreStatus.NO_SPACE : status);
        });
    }

    private void noteClone(ReplicaModel source, ReplicaModel clone) {
        source.wasCloned = true;
        clone.source = source;
        clone.founder = source.founder;
        if (source.source != null) {
            reached.add(Reached.CLONE_OF_A_CLONE);
        }
        if (models.stream().filter(model -> model.founder.equals(clone.founder)).count() >= LARGE_FAMILY) {
            reached.add(Reached.LARGE_FAMILY);
        }
    }

    /** In a family, an unmap may need copies of pages, for which the reserve is limited. */
    void unmap(ReplicaModel model, StoredReplica replica, int first, int count) {
        boolean needsNoCopy = !model.hasRelatives || isUnshared(model, first, count);
        Done done = change(model, first, count, ReplicaModel.HOLE, 0);
        replica.unmap(
                layout.offset(first),
                count * BLOCK_BYTES,
                needsNoCopy ? needsNoRoom(Reached.UNMAP_IN_A_FULL_POOL, done) : done);
        noteMarks(model, replica, first, count);
    }

    ByteBuf blocks(long firstStamp, int count) {
        ByteBuf data = Stamps.blocks(firstStamp, count);
        return ownChecksums ? Stamps.withOwnChecksums(data) : data;
    }

    void write(ReplicaModel model, StoredReplica replica, int first, int count) {
        write(model, replica, first, count, random.nextInt(4) == 0);
    }

    void write(ReplicaModel model, StoredReplica replica, int first, int count, boolean durable) {
        ByteBuf data = blocks(nextStamp, count);
        boolean overwrite = isUnshared(model, first, count);
        Done changed = change(model, first, count, nextStamp, 1);
        Done done = overwrite ? needsNoRoom(Reached.OVERWRITE_IN_A_FULL_POOL, changed) : changed;
        nextStamp += count;
        if (model.source != null && model.wasCloned) {
            reached.add(Reached.WRITE_TO_A_CLONED_CLONE);
        }
        Done checked = status -> {
            require(data.refCnt() == 0, "A written buffer was not released");
            done.done(status);
            if (status == StoreStatus.NO_SPACE && hostIsShort && pool.usedBytes() < pool.capacityBytes() / 2) {
                reached.add(Reached.WRITE_REFUSED_BY_THE_HOST);
            }
            if (durable && status == StoreStatus.OK) {
                model.blocks.subList(first, first + count).forEach(history -> history.flushed = history.answered);
            }
        };
        if (durable) {
            replica.writeDurably(layout.offset(first), data, checked);
        } else {
            replica.write(layout.offset(first), data, checked);
        }
        noteMarks(model, replica, first, count);
    }

    /** On a full host, a change may be refused before it is marked. */
    private void noteMarks(ReplicaModel model, StoredReplica replica, int first, int count) {
        RoaringBitmap granules = layout.granules(first, count);
        if (!hostIsShort || replica.marks().contains(granules)) {
            model.mark(granules);
        }
    }

    private Done change(ReplicaModel model, int first, int count, long value, int step) {
        int[] places = new int[count];
        for (int i = 0; i < count; i++) {
            places[i] = model.blocks.get(first + i).add(value + (long) i * step);
        }
        RoaringBitmap granules = layout.granules(first, count);
        model.changing.set(first, first + count);
        Done done = expect(() -> {
            for (int i = 0; i < count; i++) {
                model.blocks.get(first + i).answered = places[i];
            }
            model.answeredMarks.or(RoaringBitmap.and(granules, model.marks));
        });
        return status -> {
            model.changing.clear(first, first + count);
            done.done(status);
        };
    }

    void inspect(ReplicaModel model, StoredReplica replica, int first, int count, Consumer<List<BlockState>> then) {
        model.reading.set(first, first + count);
        Done done = expect(() -> {});
        replica.inspect(layout.offset(first), count * BLOCK_BYTES, (status, data, states) -> {
            model.reading.clear(first, first + count);
            for (int i = 0; i < states.size(); i++) {
                if (!broken || states.get(i) != BlockState.BAD) {
                    model.see(first + i, states.get(i), data, i, rotten);
                }
            }
            done.done(status);
            then.accept(states);
        });
    }

    private void read(ReplicaModel model, StoredReplica replica, int first, int count) {
        model.reading.set(first, first + count);
        Done done = expect(() -> {});
        replica.read(layout.offset(first), count * BLOCK_BYTES, (status, data) -> {
            model.reading.clear(first, first + count);
            boolean mayBeBad = false;
            for (int i = 0; i < count; i++) {
                mayBeBad |= model.mayBeBad(first + i, rotten);
                if (data != null) {
                    BlockState state = Stamps.ofBlock(data, i) == 0 ? BlockState.HOLE : BlockState.GOOD;
                    model.see(first + i, state, data, i, rotten);
                }
            }
            done.done(status == StoreStatus.CORRUPT && mayBeBad ? StoreStatus.OK : status);
        });
    }

    private void mapping(ReplicaModel model, StoredReplica replica, int first) {
        int[] before =
                model.blocks.stream().mapToInt(history -> history.answered).toArray();
        Done done = expect(() -> {});
        replica.mapping(layout.offset(first), (status, mapped, lengthBytes) -> {
            if (status == StoreStatus.OK && !broken) {
                require(
                        lengthBytes > 0 && layout.offset(first) + lengthBytes <= replica.sizeBytes(),
                        "A run of " + lengthBytes);
                for (int block = first; block < layout.blocksBefore(layout.offset(first) + lengthBytes); block++) {
                    History<Long> history = model.blocks.get(block);
                    require(
                            history.answered != before[block]
                                    || history.possible().stream().anyMatch(value -> (value != 0) == mapped),
                            "Block " + block + " is wrongly reported as mapped: " + mapped);
                }
            }
            done.done(status);
        });
    }

    private <T> Done durably(History<T> history, T value) {
        int place = history.add(value);
        return expect(() -> history.answered = Math.max(history.answered, place));
    }

    Done expect(Runnable onSuccess) {
        inFlight++;
        return status -> {
            inFlight--;
            require(!inCall, "A callback ran inside a call");
            require(broken || status == StoreStatus.OK || status == StoreStatus.NO_SPACE, "A call ended " + status);
            if (status == StoreStatus.OK) {
                onSuccess.run();
            }
        };
    }
}
