package io.stowage.volume.parity;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.loop.Countdown;
import io.stowage.memory.AgentMemory;
import io.stowage.metrics.Readings;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import io.stowage.replica.Op;
import io.stowage.volume.io.BlockReader;
import io.stowage.volume.io.MirrorLayout;
import io.stowage.volume.io.RequestQueue;
import io.stowage.volume.io.VolumeLayout;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.Membership;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.repair.BusyTime;
import io.stowage.volume.repair.RangeScanFactory;
import io.stowage.volume.repair.RepairCounters;
import io.stowage.volume.repair.RepairHistory;
import io.stowage.volume.repair.SetRepairs;
import io.stowage.volume.repair.VolumeLayers;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/** A volume's content on hot replicas and cold shards. It builds and wires this package's parts for one incarnation. */
public final class ParityLayout implements VolumeLayout {
    /**
     * What the incarnation has built already.
     *
     * @param hot the repairs of the replicas, and {@code hotReader} reads those
     */
    public record Parts(
            SetRepairs hot,
            BlockReader hotReader,
            VolumeLayers layers,
            RepairHistory history,
            RequestQueue requests,
            BusyTime application,
            AgentMemory memory) {}

    private final ParityCode code;
    private final VolumeView volume;
    private final Membership membership;
    private final RequestQueue requests;
    private final SetRepairs hot;
    private final SetRepairs cold;
    private final ShardReader shardReader;
    private final ParityReader reader;
    private final ParityWriter writer;
    private final ParityChanges changes;
    private final WriteBrake brake;
    private final FoldReport report;
    private final FoldScheduler folds;

    public ParityLayout(IncarnationContext context, Parts parts, Runnable reportChanged) {
        volume = context.volume();
        membership = context.membership();
        requests = parts.requests();
        code = ParityCode.of(membership.record().getParity());
        hot = parts.hot();
        RepairCounters counters = parts.history().counters();
        IncarnationContext ofShards = context.on(context.members().sets().getLast());
        cold = new SetRepairs(
                ofShards,
                parts.layers(),
                parts.history(),
                new RangeScanFactory(ofShards, parts.application(), parts.memory()),
                (set, layers, cleaner, _) -> new ShardRepairer(code, set, layers, cleaner, counters));
        VolumeLayout mirror = new MirrorLayout(context, hot, parts.hotReader(), requests);
        shardReader = new ShardReader(code, context, cold, counters);
        ShardWriter shardWriter = new ShardWriter(code, cold.members(), cold.cleaner());
        FoldOrder order = new FoldOrder(code);
        HotMap map = new HotMap(code, context, order);
        reader = new ParityReader(code, context.scope(), parts.hotReader(), shardReader, map);
        writer = new ParityWriter(code, mirror, shardWriter, reader, map);
        changes = new ParityChanges(code, mirror, cold.members());
        brake = new WriteBrake(map, requests);
        report = new FoldReport(context, map, counters, reportChanged);
        folds = new FoldScheduler(
                context,
                new FoldBatch.Collaborators(
                        code, context.scope(), context.locks(), hot, parts.hotReader(), shardReader, shardWriter, map),
                new FoldScheduler.Collaborators(
                        order,
                        brake,
                        report,
                        cold.members(),
                        requests,
                        parts.application(),
                        parts.memory().folds(),
                        counters));
    }

    @Override
    public List<SetRepairs> sets() {
        return List.of(hot, cold);
    }

    /** A shard that lost its cache stays in sync: the sweep mends its torn rows, and none of them is needed. */
    @Override
    public void prepare(Runnable next) {
        Countdown steps = new Countdown(next);
        for (Link shard : cold.members().inSync()) {
            if (shard.lostCache()) {
                shard.require(Op.CLEAR_LOST_CACHE, steps.step());
            }
            takeEmptyLayers(shard, mirroredSnapshots().iterator(), steps.step());
        }
        steps.start();
    }

    private List<Long> mirroredSnapshots() {
        VolumeRecord record = membership.record();
        return record.getSnapshotsList().stream()
                .filter(snapshot -> !snapshot.getDeleting())
                .map(Snapshot::getSerial)
                .filter(serial -> serial <= record.getParity().getMirroredUntil()
                        && hot.members().inSync().stream().allMatch(replica -> replica.hasSnapshot(serial)))
                .sorted()
                .toList();
    }

    /** An in-sync shard lacks the snapshots from before the conversion only until it first serves, and is empty until then. */
    private static void takeEmptyLayers(Link shard, Iterator<Long> serials, Runnable next) {
        while (shard.up() && serials.hasNext()) {
            long serial = serials.next();
            if (!shard.hasSnapshot(serial)) {
                shard.require(Op.TAKE_SNAPSHOT, serial, 0, 0, Unpooled.EMPTY_BUFFER, () -> {
                    shard.snapshotTaken(serial);
                    takeEmptyLayers(shard, serials, next);
                });
                return;
            }
        }
        next.run();
    }

    @Override
    public void reconcileAhead(long start, long end) {
        hot.sweep().reconcileAhead(start, end);
        shardReader.reconcileAhead(start, end);
    }

    @Override
    public void read(long layer, long offset, int length, BlockReader.Receiver receiver) {
        reader.read(layer, offset, length, receiver);
    }

    @Override
    public void change(Op op, long offset, int length, ByteBuf blocks, ReplicaSet.Sent sent) {
        writer.change(op, offset, length, blocks, sent);
    }

    @Override
    public void acknowledge(Op op, BlockDevice.Done done) {
        folds.advance();
        if (op == Op.UNMAP) {
            requests.acknowledge(done);
        } else {
            brake.acknowledge(done);
        }
    }

    @Override
    public void mapping(long start, long end, MappingReceiver receiver) {
        changes.mapping(start, end, receiver);
    }

    @Override
    public void changes(long layer, long base, ByteRange within, Consumer<ChangeList> next) {
        changes.list(layer, base, within, next);
    }

    @Override
    public void changedGranules(long base, Consumer<RoaringBitmap> next) {
        changes.granules(base, new ByteRange(0, volume.sizeBytes()), new RoaringBitmap(), next);
    }

    @Override
    public int unmapUnitBytes() {
        return code.rowBytes();
    }

    @Override
    public void advance() {
        // The shards' sweep can be long, so each batch has its own rows reconciled, as a request does.
        if (hot.sweep().finished()) {
            folds.swept();
        }
    }

    @Override
    public void close() {
        folds.close();
    }

    @Override
    public void report(TargetReport.Builder into) {
        report.addTo(into);
    }

    @Override
    public void report(Readings readings) {
        report.addTo(readings);
    }
}
