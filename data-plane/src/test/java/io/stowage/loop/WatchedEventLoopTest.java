package io.stowage.loop;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class WatchedEventLoopTest {
    private final List<Throwable> bugs = new CopyOnWriteArrayList<>();
    private final NettyLoop loop = new NettyLoop(bugs::add);
    private final CompletableFuture<Void> unblock = new CompletableFuture<>();

    @AfterEach
    void stop() {
        loop.close();
        unblock.complete(null);
        assertThat(bugs).isEmpty();
    }

    @Test
    void aCallThatBlocksHoldsUpNoOtherCallOrTimer() {
        Call stuck = new Call(unblock::join);
        Call next = new Call(() -> {});
        CompletableFuture<Void> timer = new CompletableFuture<>();
        loop.execute(() -> {
            loop.callAfterTurn(stuck);
            loop.callAfterTurn(next);
            loop.schedule(Duration.ofMillis(1), () -> timer.complete(null));
        });

        next.finished.join();
        timer.join();
        assertThat(stuck.finished).isNotDone();

        unblock.complete(null);
        stuck.finished.join();
    }

    @Test
    void anIdleLoopIsWatchedAgainAndClosesDuringACall() throws InterruptedException {
        loop.execute(() -> {});
        Thread.sleep(1500);
        Call next = new Call(() -> {});
        loop.execute(() -> {
            loop.callAfterTurn(new Call(unblock::join));
            loop.callAfterTurn(next);
        });

        next.finished.join();
        loop.close();
        assertThat(loop.eventLoop().isTerminated()).isTrue();
    }

    /** These calls end at about the time when the watcher gives up on them. */
    @Test
    void noTaskIsLostOrReorderedWhenTheThreadChanges() {
        List<Integer> ran = new ArrayList<>();
        int tasks = 0;
        for (int millis = 15; millis < 45; millis++) {
            long nanos = Duration.ofMillis(millis).toNanos();
            Call call = new Call(() -> LockSupport.parkNanos(nanos));
            loop.execute(() -> loop.callAfterTurn(call));
            while (!call.finished.isDone()) {
                int number = tasks++;
                loop.execute(() -> ran.add(number));
                LockSupport.parkNanos(50_000);
            }
        }
        CompletableFuture.runAsync(() -> {}, loop).join();

        assertThat(ran).isEqualTo(IntStream.range(0, tasks).boxed().toList());
    }

    private final class Call implements BlockingCall {
        final CompletableFuture<Void> finished = new CompletableFuture<>();
        private final Runnable body;

        Call(Runnable body) {
            this.body = body;
        }

        @Override
        public void prepare() {
            assertThat(loop.eventLoop().inEventLoop()).isTrue();
        }

        @Override
        public void call() {
            body.run();
        }

        @Override
        public void finish() {
            assertThat(loop.eventLoop().inEventLoop()).isTrue();
            assertThat(finished.complete(null)).as("the first finish").isTrue();
        }
    }
}
