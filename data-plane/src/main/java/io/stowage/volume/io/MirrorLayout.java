package io.stowage.volume.io;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.block.BlockDevice;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import io.stowage.replica.Op;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import io.stowage.volume.link.ChangedBlocks;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaGranules;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.repair.SetRepairs;
import java.util.List;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/** Every replica has the whole volume. */
public final class MirrorLayout implements VolumeLayout {
    private static final int MAPPING_REPLY_BYTES = 9;

    private final VolumeView volume;
    private final ReplicaSet replicas;
    private final SetRepairs repairs;
    private final BlockReader reader;
    private final RequestQueue requests;

    public MirrorLayout(IncarnationContext context, SetRepairs repairs, BlockReader reader, RequestQueue requests) {
        this.volume = context.volume();
        this.replicas = context.replicas();
        this.repairs = repairs;
        this.reader = reader;
        this.requests = requests;
    }

    @Override
    public List<SetRepairs> sets() {
        return List.of(repairs);
    }

    @Override
    public void reconcileAhead(long start, long end) {
        repairs.sweep().reconcileAhead(start, end);
    }

    @Override
    public void read(long layer, long offset, int length, BlockReader.Receiver receiver) {
        reader.read(layer, offset, length, receiver);
    }

    @Override
    public void change(Op op, long offset, int length, ByteBuf blocks, ReplicaSet.Sent sent) {
        replicas.sendToAll(op, Request.HEAD, offset, length, blocks, sent);
    }

    @Override
    public void acknowledge(Op op, BlockDevice.Done done) {
        requests.acknowledge(done);
    }

    @Override
    public void mapping(long start, long end, MappingReceiver receiver) {
        Link source = replicas.reader();
        if (source == null) {
            return;
        }
        source.call(Op.MAPPING, Request.HEAD, start, 0, reply -> {
            ByteBuf payload = reply.payload();
            long runBytes = reply.ok() && payload.readableBytes() == MAPPING_REPLY_BYTES
                    ? payload.getLong(payload.readerIndex() + 1)
                    : 0;
            if (reply.status() == ReplyStatus.CORRUPT) {
                // "Mapped" promises nothing, so it is always a safe answer.
                receiver.on(true, BLOCK_BYTES);
            } else if (runBytes >= BLOCK_BYTES) {
                receiver.on(
                        payload.getBoolean(payload.readerIndex()),
                        ClientRequest.blockStart(Math.min(runBytes, end - start)));
            } else {
                source.fail("it did not say what is mapped");
                mapping(start, end, receiver);
            }
        });
    }

    @Override
    public void changes(long layer, long base, ByteRange within, Consumer<ChangeList> next) {
        Link source = replicas.reader();
        if (source == null) {
            return;
        }
        new ChangedBlocks(source, layer, base).first(within, changes -> {
            if (source.up()) {
                next.accept(changes);
            } else {
                changes(layer, base, within, next);
            }
        });
    }

    @Override
    public void changedGranules(long base, Consumer<RoaringBitmap> next) {
        Link source = replicas.reader();
        if (source == null) {
            return;
        }
        RoaringBitmap granules = new RoaringBitmap();
        new ReplicaGranules(source, volume.sizeBytes()).changed(Request.HEAD, base, granules, () -> {
            if (source.up()) {
                next.accept(granules);
            } else {
                changedGranules(base, next);
            }
        });
    }

    @Override
    public int unmapUnitBytes() {
        return BLOCK_BYTES;
    }
}
