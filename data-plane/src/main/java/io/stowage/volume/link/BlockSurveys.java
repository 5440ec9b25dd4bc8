package io.stowage.volume.link;

import static io.stowage.block.BlockDevice.BLOCK_BYTES;

import io.stowage.replica.BlockSurvey;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Op;
import io.stowage.replica.Reply;
import org.jspecify.annotations.Nullable;

/** Asks a replica for the state of each block in a range, with either its data or its digest. */
public final class BlockSurveys {
    public interface Receiver {
        /** Borrows a survey with data. Null means that the link is down. */
        void on(@Nullable BlockSurvey survey);
    }

    private BlockSurveys() {}

    public static void data(Link link, long layer, long offset, int length, Receiver receiver) {
        link.call(Op.INSPECT, layer, offset, length, reply -> receiver.on(parse(link, Op.INSPECT, reply, length)));
    }

    public static void digests(Link link, long layer, long offset, int length, Receiver receiver) {
        link.call(Op.DIGEST, layer, offset, length, reply -> receiver.on(parse(link, Op.DIGEST, reply, length)));
    }

    private static @Nullable BlockSurvey parse(Link link, Op op, Reply reply, int length) {
        try {
            if (reply.ok()) {
                return op == Op.DIGEST
                        ? BlockSurvey.ofDigests(reply.payload(), length / BLOCK_BYTES)
                        : BlockSurvey.ofData(reply.payload(), length / BLOCK_BYTES);
            }
            link.fail(op + " failed");
        } catch (MalformedFrameException e) {
            link.fail(e.toString());
        }
        return null;
    }
}
