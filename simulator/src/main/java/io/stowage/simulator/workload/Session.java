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
import io.stowage.simulator.oracle.Pod;
import io.stowage.simulator.oracle.Receipt;
import io.stowage.simulator.oracle.ReplicaModel;
import io.stowage.simulator.oracle.SectorHistory;
import io.stowage.simulator.oracle.SectorRange;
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
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** A consumer's session with one export, until the export or its process ends. Checks each answer against the model. */
public final class Session {
    private final World world;
    private final VolumeModel volume;
    private final Pod pod;
    private final Lun lun;
    private final Runnable onAnswer;
    private final VolumeMemory.Accounts accounts;
    private int inFlight;
    private int acknowledgedChanges;

    Session(World world, VolumeModel volume, Pod pod, Lun lun, Runnable onAnswer) {
        this.world = world;
        this.volume = volume;
        this.pod = pod;
        this.lun = lun;
        this.onAnswer = onAnswer;
        this.accounts = lun.memory.beginSession();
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
            Call call = new Call((durable ? "FUA write #" : "write #") + change, first, count, releaseData);
            lun.device.write((long) first * SECTOR, data, durable, call.changing(change, value, durable));
        });
    }

    public void unmap(int first, int count) {
        submit(accounts.others(), VolumeMemory.costOf(0), release -> {
            int change = volume.model.nextChange();
            Call call = new Call("unmap #" + change, first, count, release);
            lun.device.unmap((long) first * SECTOR, count * SECTOR, call.changing(change, Stamps.ZEROS, false));
        });
    }

    public void flush() {
        submit(accounts.others(), VolumeMemory.costOf(0), release -> {
            Call call = new Call("flush", 0, 0, release);
            lun.device.flush(outcome -> {
                if (call.succeeded(outcome) && !call.deposed) {
                    volume.flushed(pod, call.askedStep);
                }
            });
        });
    }

    public void read(int first, int count) {
        submit(accounts.others(), VolumeMemory.costOf(count * SECTOR), release -> {
            Call call = new Call("read", first, count, release);
            lun.device.read((long) first * SECTOR, count * SECTOR, (outcome, data) -> {
                if (call.succeeded(outcome)) {
                    call.read(requireNonNull(data));
                }
                ReferenceCountUtil.release(data);
            });
        });
    }

    void mapping(int first) {
        submit(accounts.others(), VolumeMemory.costOf(0), release -> {
            Call call = new Call("mapping", first, 1, release);
            lun.device.mapping((long) first * SECTOR, (outcome, mapped, bytes) -> {
                if (call.succeeded(outcome)) {
                    call.mapped(mapped, bytes);
                }
            });
        });
    }

    void readSnapshot(int block) {
        List<SnapshotModel> snapshots = volume.snapshots.live();
        if (snapshots.isEmpty()) {
            return;
        }
        SnapshotModel snapshot = world.random.pick(snapshots);
        submit(accounts.others(), VolumeMemory.costOf(0), release -> {
            long askedStep = world.scheduler.steps();
            lun.target.snapshots().read(snapshot.id(), (long) block * BLOCK, BLOCK, (outcome, data) -> {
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
        private boolean answered;

        Call(String what, int first, int count, Runnable releaseMemory) {
            this.releaseMemory = releaseMemory;
            this.what = what;
            this.first = first;
            this.count = count;
            lun.requestBegan();
            world.log("%s begins", this);
        }

        /** Begins a change. A deposed consumer's change gets no history, since it must reach no in-sync replica. */
        BlockDevice.Done changing(int change, int value, boolean durable) {
            BitSet begun = new BitSet();
            for (int i = 0; !deposed && i < count; i++) {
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
            if (deposed) {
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
            world.cover(outcome == Outcome.UNREADABLE ? Coverage.UNREADABLE : Coverage.REQUEST_ANSWERED);
            if (outcome != Outcome.OK && volume.isAttachment(pod.attachmentId()) && !errorIsAllowed(outcome)) {
                throw Invariant.NO_NEEDLESS_ERROR.violated("%s ended with %s", this, outcome);
            }
            onAnswer.run();
            return outcome == Outcome.OK;
        }

        private boolean errorIsAllowed(Outcome outcome) {
            return outcome == Outcome.DETACHED
                    ? VolumeModel.failed(volume.record()) || volume.recordLost()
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
