package io.stowage.simulator.workload;

import static io.stowage.simulator.oracle.Stamps.BLOCK;
import static io.stowage.simulator.oracle.Stamps.SECTOR;
import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.ReferenceCountUtil;
import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.memory.Budget;
import io.stowage.memory.VolumeMemory;
import io.stowage.simulator.initiator.ScsiInitiator;
import io.stowage.simulator.oracle.Pod;
import io.stowage.simulator.oracle.Receipt;
import io.stowage.simulator.oracle.ReplicaModel;
import io.stowage.simulator.oracle.SectorHistory;
import io.stowage.simulator.oracle.SectorRange;
import io.stowage.simulator.oracle.SharerModel;
import io.stowage.simulator.oracle.SnapshotModel;
import io.stowage.simulator.oracle.Stamps;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Lun;
import io.stowage.simulator.world.ProtocolEvent;
import io.stowage.simulator.world.World;
import io.stowage.volume.snapshot.SnapshotSource;
import java.util.BitSet;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A consumer's session with one export, until the export or its process ends. Checks each answer against the model. */
public final class Session {
    private final World world;
    private final VolumeModel volume;
    private final Pod pod;
    private final Lun lun;
    private final Runnable onAnswer;
    private final VolumeMemory.Accounts accounts;
    private final boolean readOnly;
    private int inFlight;
    private int acknowledgedChanges;

    Session(World world, VolumeModel volume, Pod pod, Lun lun, Runnable onAnswer) {
        this.world = world;
        this.volume = volume;
        this.pod = pod;
        this.lun = lun;
        this.onAnswer = onAnswer;
        this.accounts = lun.memory.beginSession();
        this.readOnly = lun.device instanceof ScsiInitiator initiator && initiator.readOnly();
    }

    boolean open() {
        return lun.open();
    }

    public int inFlight() {
        return inFlight;
    }

    int acknowledgedChanges() {
        return acknowledgedChanges;
    }

    /** Cuts the range at the end of the device, which may not have grown that far yet. */
    SectorRange clip(SectorRange range) {
        int sectors = (int) (lun.device.sizeBytes() / SECTOR);
        return new SectorRange(range.first(), Math.min(range.count(), sectors - range.first()));
    }

    public void write(int first, int count, boolean zeros, boolean durable) {
        SharerModel.Lock lock = lock(first, count, true);
        if (lock == null) {
            return;
        }
        int bytes = count * SECTOR;
        submit(accounts.writes(), VolumeMemory.costOfWrite((long) first * SECTOR, bytes), release -> {
            lun.holdWriteBytes(bytes);
            Runnable releaseData = () -> {
                lun.releaseWriteBytes(bytes);
                release.run();
            };
            int change = volume.model.nextChange();
            int value = zeros ? Stamps.ZEROS : change;
            ByteBuf data = lun.process.track(Unpooled.wrappedBuffer(Stamps.of(volume.tag, first, count, value)));
            Call call = new Call((durable ? "FUA write #" : "write #") + change, lock, releaseData);
            lun.device.write((long) first * SECTOR, data, durable, call.changing(change, value, durable));
        });
    }

    public void unmap(int first, int count) {
        SharerModel.Lock lock = lock(first, count, true);
        if (lock == null) {
            return;
        }
        submit(accounts.others(), VolumeMemory.costOf(0), release -> {
            int change = volume.model.nextChange();
            Call call = new Call("unmap #" + change, lock, release);
            lun.device.unmap((long) first * SECTOR, count * SECTOR, call.changing(change, Stamps.ZEROS, false));
        });
    }

    public void flush() {
        submit(accounts.others(), VolumeMemory.costOf(0), release -> {
            Call call = new Call("flush", newLock(0, 0, false), release);
            lun.device.flush(outcome -> {
                if (call.succeeded(outcome) && !call.deposed) {
                    volume.flushed(pod, call.askedStep);
                }
            });
        });
    }

    public void read(int first, int count) {
        read(first, count, _ -> {});
    }

    /** Gives the first sector's value, once the read has been checked. */
    void read(int first, int count, IntConsumer next) {
        SharerModel.Lock lock = lock(first, count, false);
        if (lock == null) {
            return;
        }
        submit(accounts.others(), VolumeMemory.costOf(count * SECTOR), release -> {
            Call call = new Call("read", lock, release);
            lun.device.read((long) first * SECTOR, count * SECTOR, (outcome, data) -> {
                if (call.succeeded(outcome)) {
                    call.read(requireNonNull(data));
                    next.accept(Stamps.values(data, 0, volume.tag, first, 1)[0]);
                }
                ReferenceCountUtil.release(data);
            });
        });
    }

    void mapping(int first) {
        SharerModel.Lock lock = lock(first, volume.sectorsMax() - first, false);
        if (lock == null) {
            return;
        }
        submit(accounts.others(), VolumeMemory.costOf(0), release -> {
            Call call = new Call("mapping", lock, release);
            lun.device.mapping((long) first * SECTOR, (outcome, mapped, bytes) -> {
                if (call.succeeded(outcome)) {
                    call.mapped(mapped, bytes);
                }
            });
        });
    }

    void readSnapshot(int block) {
        List<SnapshotModel> snapshots = volume.snapshots.live();
        if (snapshots.isEmpty() || lun.shared()) {
            return;
        }
        SnapshotModel snapshot = world.random.pick(snapshots);
        submit(accounts.others(), VolumeMemory.costOf(0), release -> {
            long askedStep = world.scheduler.steps();
            lun.target().snapshots().read(snapshot.id(), (long) block * BLOCK, BLOCK, (outcome, data) -> {
                inFlight--;
                release.run();
                if (data != null) {
                    volume.snapshots.read(snapshot, block, data);
                    data.release();
                } else if (outcome == SnapshotSource.Outcome.UNREADABLE
                        && volume.isAttachment(pod.attachmentId())
                        && !volume.snapshots.mayBeLost(snapshot, block, askedStep)) {
                    throw Invariant.NO_NEEDLESS_ERROR.violated("block %d of snapshot %d", block, snapshot.serial());
                }
                onAnswer.run();
            });
        });
    }

    /** Replaces the sector if it has that value. The caller has seen to it that only its rivals use the sector. */
    void compareAndWrite(int sector, int expected, Runnable won) {
        SharerModel.Lock lock = newLock(sector, 1, true);
        volume.sharers.lockRegardless(lock);
        submit(accounts.writes(), VolumeMemory.costOf(2 * SECTOR), release -> {
            int change = volume.model.nextChange();
            Call call = new Call("compare and write #" + change, lock, release);
            BlockDevice.Done done = call.changing(change, change, true);
            ByteBuf data = Unpooled.wrappedBuffer(
                    Stamps.of(volume.tag, sector, 1, expected), Stamps.of(volume.tag, sector, 1, change));
            initiator().compareAndWrite((long) sector * SECTOR, lun.process.track(data), (verdict, _) -> {
                if (verdict == ScsiInitiator.Verdict.MISCOMPARE) {
                    world.cover(Coverage.RACE_LOST);
                    call.succeeded(Outcome.OK);
                } else {
                    done.done(ScsiInitiator.outcomeOf(verdict));
                }
                if (verdict == ScsiInitiator.Verdict.GOOD) {
                    won.run();
                }
            });
        });
    }

    /** Runs a command that the model of sectors knows nothing of. The command calls back when it has ended. */
    void command(BiConsumer<ScsiInitiator, Runnable> command) {
        submit(
                accounts.others(),
                VolumeMemory.costOf(0),
                release -> command.accept(initiator(), () -> {
                    inFlight--;
                    release.run();
                }));
    }

    private ScsiInitiator initiator() {
        return (ScsiInitiator) lun.device;
    }

    boolean readOnly() {
        return readOnly;
    }

    SharerModel.Lock newLock(int first, int count, boolean changes) {
        return new SharerModel.Lock(
                pod.attachmentId(), new SectorRange(first, count), changes && !readOnly, new Openness());
    }

    /** Null if a request on a shared volume would overlap another, in which case it is not sent. */
    private SharerModel.@Nullable Lock lock(int first, int count, boolean changes) {
        SharerModel.Lock lock = newLock(first, count, changes);
        return !volume.shared || volume.sharers.tryLock(lock) ? lock : null;
    }

    /** One for each lock, so that no two locks are equal. */
    private final class Openness implements BooleanSupplier {
        @Override
        public boolean getAsBoolean() {
            return open();
        }
    }

    /** Takes the request's memory first, as the iSCSI front end does. The request gets a task that releases it. */
    private void submit(Budget.Account account, int cost, Consumer<Runnable> request) {
        inFlight++;
        Runnable release = () -> account.giveBack(cost);
        Runnable start = () -> {
            if (open()) {
                request.accept(release);
            } else {
                release.run();
            }
        };
        lun.process.execute(() -> {
            if (account.tryTake(cost)) {
                start.run();
            } else {
                world.cover(Coverage.WAITED_FOR_MEMORY);
                account.take(cost, () -> lun.process.execute(start));
            }
        });
    }

    private final class Call {
        private final String what;
        private final int first;
        private final int count;
        private final long askedStep = world.scheduler.steps();
        private final int lastChange = volume.model.lastChange();
        private final List<ReplicaModel> wereInSync = volume.inSync();
        private final boolean deposed = volume.deposed(pod.attachmentId());
        private final Runnable releaseMemory;
        private final SharerModel.Lock lock;
        private boolean answered;
        private boolean changes;

        Call(String what, SharerModel.Lock lock, Runnable releaseMemory) {
            this.lock = lock;
            this.releaseMemory = releaseMemory;
            this.what = what;
            this.first = lock.range().first();
            this.count = lock.range().count();
            lun.requestBegan();
            world.log("%s begins", this);
        }

        /** Begins a change. A deposed consumer's change gets no history, since it must reach no in-sync replica. */
        BlockDevice.Done changing(int change, int value, boolean durable) {
            changes = true;
            BitSet begun = new BitSet();
            for (int i = 0; !deposed && !readOnly && i < count; i++) {
                begun.set(i, volume.begin(first + i, change, value));
            }
            return outcome -> {
                if (deposed && outcome != Outcome.OK) {
                    world.cover(Coverage.DEPOSED_WRITE_REFUSED);
                }
                if (succeeded(outcome)) {
                    acknowledged(change, begun, durable);
                }
            };
        }

        private void acknowledged(int change, BitSet begun, boolean durable) {
            if (deposed || readOnly) {
                throw Invariant.SINGLE_WRITER.violated("%s was acknowledged", this);
            }
            if (!volume.deleted() && !volume.hadEnoughReplicasSince(askedStep)) {
                throw Invariant.ENOUGH_REPLICAS.violated("%s was acknowledged by %s", this, volume.inSync());
            }
            Receipt receipt = receipt();
            for (int i = begun.nextSetBit(0); i >= 0; i = begun.nextSetBit(i + 1)) {
                if (!volume.writtenSector(first + i).acknowledge(change, receipt, durable)) {
                    throw Invariant.NEVER_BACK_IN_TIME.violated("%s was missed by a later read of %d", this, first + i);
                }
                volume.touch((first + i) / SECTORS_PER_BLOCK);
            }
            acknowledgedChanges++;
            volume.snapshots.acknowledged(askedStep);
            world.reached(ProtocolEvent.ACKNOWLEDGED, lun.process.host);
        }

        void read(ByteBuf data) {
            if (data.readableBytes() != count * SECTOR) {
                throw Invariant.NO_FOREIGN_DATA.violated("%s gave %d bytes", this, data.readableBytes());
            }
            int[] values = Stamps.values(data, 0, volume.tag, first, count);
            Receipt receipt = receipt();
            for (int i = 0; i < count; i++) {
                if (checkValue(first + i, values[i])) {
                    volume.writtenSector(first + i).read(values[i], receipt, lastChange);
                    volume.touch((first + i) / SECTORS_PER_BLOCK);
                }
            }
        }

        void mapped(boolean mapped, long bytes) {
            if (bytes <= 0 || bytes % SECTOR != 0 || (long) first * SECTOR + bytes > lun.device.sizeBytes()) {
                throw Invariant.NO_FOREIGN_DATA.violated("%s gave a run of %d bytes", this, bytes);
            }
            for (int i = 0; !mapped && i < bytes / SECTOR; i++) {
                checkValue(first + i, Stamps.ZEROS);
            }
        }

        /**
         * Checks a value that was read, and returns whether the history should learn from it. A former attachment may
         * read old data, since targets hold no lease.
         */
        private boolean checkValue(int sector, int value) {
            SectorHistory history = volume.sector(sector);
            if (value == Stamps.GARBAGE && !volume.acceptsGarbage(sector)) {
                throw Invariant.NO_FOREIGN_DATA.violated("%s gave garbage in sector %d", this, sector);
            }
            if (value == Stamps.GARBAGE || history == null || !volume.isAttachment(pod.attachmentId())) {
                return false;
            }
            if (!history.mayBeRead(value, pod, lastChange)) {
                throw Invariant.NEVER_BACK_IN_TIME.violated(
                        "%s gave #%d in sector %d, whose history is %s", this, value, sector, history);
            }
            return true;
        }

        private Receipt receipt() {
            List<ReplicaModel> holders = wereInSync.stream()
                    .filter(replica -> volume.inSync().contains(replica) && !replica.mayHaveLostCache())
                    .toList();
            return new Receipt(pod, holders, askedStep, world.scheduler.steps());
        }

        /** Whether the consumer hears of a success. */
        boolean succeeded(Outcome outcome) {
            if (answered) {
                throw Invariant.NO_CRASH.violated("%s was answered twice", this);
            }
            answered = true;
            releaseMemory.run();
            lun.requestAnswered();
            inFlight--;
            world.log("%s ends: %s%s", this, outcome, open() ? "" : ", unheard");
            if (!open()) {
                return false;
            }
            if (volume.shared && (outcome != Outcome.DETACHED || !lock.changes())) {
                volume.sharers.unlock(lock, outcome != Outcome.DETACHED);
            }
            world.cover(outcome == Outcome.UNREADABLE ? Coverage.UNREADABLE : Coverage.REQUEST_ANSWERED);
            if (outcome != Outcome.OK && volume.isAttachment(pod.attachmentId()) && !errorIsAllowed(outcome)) {
                throw Invariant.NO_NEEDLESS_ERROR.violated("%s ended with %s", this, outcome);
            }
            onAnswer.run();
            return outcome == Outcome.OK;
        }

        private boolean errorIsAllowed(Outcome outcome) {
            return outcome == Outcome.DETACHED
                    ? volume.hasFailed(pod.attachmentId()) || (readOnly && changes) || volume.recordLost()
                    : IntStream.rangeClosed(first / SECTORS_PER_BLOCK, (first + count - 1) / SECTORS_PER_BLOCK)
                            .anyMatch(block -> volume.mayBeLost(block, askedStep));
        }

        @Override
        public String toString() {
            return "%s %s of sectors %d+%d (block %d)"
                    .formatted(volume.name, what, first, count, first / SECTORS_PER_BLOCK);
        }
    }
}
