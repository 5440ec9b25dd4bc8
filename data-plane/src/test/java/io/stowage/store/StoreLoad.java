package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.block.AlignedBuffers;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** A fixed number of requests to a replica on a real disk, so many at a time. */
final class StoreLoad {
    /** @param random otherwise each lane works through its own part of the range in order */
    record Job(int bytes, int depth, int writePercent, boolean random, boolean durable) {
        static final Job RANDOM_READ_WRITE = new Job(BLOCK_BYTES, 16, 50, true, false);
        static final Job RANDOM_READ = new Job(BLOCK_BYTES, 16, 0, true, false);
        static final Job RANDOM_WRITE = new Job(BLOCK_BYTES, 16, 100, true, false);
        static final Job SINGLE_READ_WRITE = new Job(BLOCK_BYTES, 1, 50, true, false);
        static final Job DURABLE_WRITE = new Job(BLOCK_BYTES, 1, 100, true, true);
        static final Job LARGE_WRITE = new Job(1 << 20, 4, 100, false, false);
    }

    private final RealPool real;
    private final StoredReplica replica;
    private final Job job;
    private final SplittableRandom random = new SplittableRandom(1);
    private final long[] positions;
    private final ByteBuf data;
    private long unstarted;
    private int lanesBusy;
    private Consumer<Boolean> ended;

    StoreLoad(RealPool real, StoredReplica replica, Job job) {
        this.real = real;
        this.replica = replica;
        this.job = job;
        positions = new long[job.depth];
        data = AlignedBuffers.allocate(job.bytes);
        for (int at = 0; at < job.bytes; at += Long.BYTES) {
            data.setLong(at, random.nextLong());
        }
    }

    static StoredReplica create(RealPool real, Pool pool, int number, long sizeBytes) {
        real.succeed(
                done -> pool.createReplica(SimPool.id(number), SimPool.id(number), sizeBytes, new byte[1024], done));
        return pool.replica(SimPool.id(number));
    }

    static StoredReplica createFilled(RealPool real, Pool pool, int number, long sizeBytes) {
        StoredReplica replica = create(real, pool, number, sizeBytes);
        new StoreLoad(real, replica, Job.LARGE_WRITE).run(sizeBytes / Job.LARGE_WRITE.bytes);
        real.succeed(replica::flush);
        return replica;
    }

    void run(long requests) {
        real.<Boolean>await(result -> {
            ended = result;
            unstarted = requests;
            lanesBusy = job.depth;
            for (int lane = 0; lane < job.depth; lane++) {
                next(lane);
            }
        });
    }

    /** Lanes share no block, since the store takes no overlapping requests. */
    private void next(int lane) {
        if (unstarted-- <= 0) {
            if (--lanesBusy == 0) {
                ended.accept(true);
            }
            return;
        }
        long laneRequests = replica.sizeBytes() / job.bytes / job.depth;
        long place = job.random ? random.nextLong(laneRequests) : positions[lane]++ % laneRequests;
        long offset = (lane * laneRequests + place) * job.bytes;
        StoredReplica.Done done = status -> {
            ReplicaModel.require(status == StoreStatus.OK, "A request failed");
            next(lane);
        };
        if (random.nextInt(100) >= job.writePercent) {
            replica.read(offset, job.bytes, (status, read) -> {
                read.release();
                done.done(status);
            });
        } else if (job.durable) {
            replica.writeDurably(offset, data.retainedSlice(), done);
        } else {
            replica.write(offset, data.retainedSlice(), done);
        }
    }
}
