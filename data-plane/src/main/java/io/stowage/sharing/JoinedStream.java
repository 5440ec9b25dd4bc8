package io.stowage.sharing;

import io.stowage.loop.Loop;
import io.stowage.protocol.v1.JoinRequest;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A forwarder's stream on its target's loop. Its first request says which target it is for. */
public final class JoinedStream implements Port<Request> {
    private final Loop loop;
    private final Function<String, @Nullable SharedTarget> targetOfVolume;
    private final Port<Reply> replies;
    private @Nullable Port<Request> accepted;
    private boolean first = true;

    public JoinedStream(Loop loop, Function<String, @Nullable SharedTarget> targetOfVolume, Port<Reply> replies) {
        this.loop = loop;
        this.targetOfVolume = targetOfVolume;
        this.replies = replies;
    }

    @Override
    public void send(Request request) {
        if (accepted != null) {
            accepted.send(request);
            return;
        }
        if (first) {
            first = false;
            join(request);
        }
        request.payload().release();
    }

    private void join(Request request) {
        try {
            JoinRequest join = ForwardedFrames.parseJoin(request);
            SharedTarget target = targetOfVolume.apply(join.getVolumeId());
            accepted = target == null ? null : target.accept(join, request.id(), replies);
            if (accepted == null) {
                loop.execute(() -> replies.end("no target here has that attachment"));
            }
        } catch (MalformedFrameException e) {
            loop.execute(() -> replies.end("bad request: " + e.getMessage()));
        }
    }

    @Override
    public void end(String reason) {
        if (accepted != null) {
            accepted.end(reason);
        }
    }

    @Override
    public void afterDraining(Runnable drained) {
        if (accepted == null) {
            drained.run();
        } else {
            accepted.afterDraining(drained);
        }
    }
}
