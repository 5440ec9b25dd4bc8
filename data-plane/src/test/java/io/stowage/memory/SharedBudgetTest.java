package io.stowage.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.loop.NettyLoop;
import io.stowage.sim.SimLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** One budget with accounts on several loops. */
@Timeout(60)
class SharedBudgetTest {
    private static final int MIB = 1 << 20;

    private final Budget budget = new Budget(16 * MIB);
    private final SimLoop loop = new SimLoop();
    private final Budget.Account account = budget.newAccount(loop);
    private final List<String> events = new ArrayList<>();

    @Test
    void aGrantOnItsWayIsPassedByNoLaterRequest() {
        account.tryTake(4 * MIB);
        account.take(MIB, () -> events.add("first"));
        account.giveBack(4 * MIB);

        assertThat(account.tryTake(1)).isFalse();
        account.take(1, () -> events.add("second"));
        assertThat(events).isEmpty();
        loop.runFor(Duration.ofMillis(1));
        assertThat(events).containsExactly("first", "second");
    }

    @Test
    void aGrantThatIsCancelledOnItsWayIsGivenBack() {
        account.tryTake(4 * MIB);
        Budget.Ticket ticket = account.take(MIB, () -> events.add("granted"));
        account.giveBack(4 * MIB);

        ticket.cancel();
        loop.runFor(Duration.ofMillis(1));

        assertThat(events).isEmpty();
        assertThat(budget.usedBytes()).isZero();
        assertThat(account.tryTake(1)).isTrue();
    }

    @Test
    void realLoopsThatCompeteAreEachToldOnTheirOwnThreadAndAllFinish() throws InterruptedException {
        List<Throwable> bugs = new CopyOnWriteArrayList<>();
        List<NettyLoop> loops =
                IntStream.range(0, 4).mapToObj(_ -> new NettyLoop(bugs::add)).toList();
        CountDownLatch finished = new CountDownLatch(64);
        for (int i = 0; i < 64; i++) {
            NettyLoop own = loops.get(i % loops.size());
            own.execute(() -> cycle(own, budget.newAccount(own), 2000, finished));
        }

        boolean all = finished.await(50, TimeUnit.SECONDS);
        loops.forEach(NettyLoop::close);
        assertThat(bugs).isEmpty();
        assertThat(all).isTrue();
        assertThat(budget.usedBytes()).isZero();
        assertThat(budget.peakBytes()).isBetween(8L * MIB, 16L * MIB);
    }

    private static void cycle(NettyLoop loop, Budget.Account account, int left, CountDownLatch finished) {
        if (left == 0) {
            finished.countDown();
            return;
        }
        account.take(MIB, () -> {
            assertThat(loop.eventLoop().inEventLoop()).isTrue();
            loop.execute(() -> {
                account.giveBack(MIB);
                cycle(loop, account, left - 1, finished);
            });
        });
    }
}
