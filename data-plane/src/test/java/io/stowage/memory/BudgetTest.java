package io.stowage.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.stowage.memory.Budget.Account;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BudgetTest {
    private static final int MIB = 1 << 20;

    private final Budget budget = new Budget(128 * MIB);

    private Account filled(int requestBytes) {
        Account account = budget.newAccount(Runnable::run);
        while (account.tryTake(requestBytes)) {}
        return account;
    }

    @Test
    void shortRequestsPassAFullLooseGroup() {
        Budget.Group group = budget.newLooseGroup(MIB);
        assertThat(group.newAccount(Runnable::run).tryTake(MIB)).isTrue();

        assertThat(group.newAccount(Runnable::run).tryTake(MIB)).isFalse();
        assertThat(group.newAccount(Runnable::run).tryTake(8192)).isTrue();
    }

    @Test
    void anAccountAloneGetsTheLargestShare() {
        assertThat(filled(MIB).heldBytes()).isEqualTo(16 * MIB);
    }

    @ParameterizedTest
    @CsvSource({"6, 3", "60, 1"})
    void accountsThatNeverGiveBackLeaveRoomForAnother(int stuck, int mebibytesLeft) {
        for (int i = 0; i < stuck; i++) {
            filled(MIB);
        }

        assertThat(filled(MIB).heldBytes()).isGreaterThanOrEqualTo((long) mebibytesLeft * MIB);
    }

    @Test
    void shortRequestsGoOnWhenLongOnesHaveUsedUpTheBudget() {
        for (int i = 0; i < 1000; i++) {
            filled(MIB).take(MIB, () -> {});
        }

        assertThat(filled(8192).heldBytes()).isEqualTo(16 * 8192);
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 64, 500})
    void busyAccountsStayWithinTheLimitAndAllGetTurns(int count) {
        Queue<Runnable> inFlight = new ArrayDeque<>();
        int[] served = new int[count];
        for (int i = 0; i < count; i++) {
            Account account = budget.newAccount(Runnable::run);
            int index = i;
            int bytes = new int[] {8192, MIB / 4, MIB}[i % 3];
            Runnable granted = new Runnable() {
                @Override
                public void run() {
                    inFlight.add(() -> {
                        served[index]++;
                        account.giveBack(bytes);
                        account.take(bytes, this);
                    });
                }
            };
            for (int depth = 0; depth < 128; depth++) {
                account.take(bytes, granted);
            }
        }
        for (int i = 0; i < 2000 * count; i++) {
            inFlight.remove().run();
        }

        assertThat(budget.peakBytes()).isLessThanOrEqualTo(budget.limitBytes());
        assertThat(Arrays.stream(served).min().orElseThrow()).isGreaterThan(10);
    }

    @Test
    void whateverIsCancelledOrClosedEveryOtherRequestIsGranted() {
        Random random = new Random(1);
        Budget small = new Budget(8 * MIB);
        List<Account> accounts = new ArrayList<>();
        List<Budget.Ticket> tickets = new ArrayList<>(List.of(Budget.Ticket.NONE));
        List<Runnable> inFlight = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            accounts.add(small.newAccount(Runnable::run));
        }
        for (int step = 0; step < 50_000; step++) {
            int at = random.nextInt(accounts.size());
            Account account = accounts.get(at);
            int bytes = 4096 << random.nextInt(9);
            int dice = random.nextInt(100);
            if (dice < 50) {
                tickets.add(account.take(bytes, () -> inFlight.add(() -> account.giveBack(bytes))));
            } else if (dice < 60) {
                tickets.get(Math.max(0, tickets.size() - 1 - random.nextInt(50)))
                        .cancel();
            } else if (dice < 61) {
                accounts.set(at, small.newAccount(Runnable::run)).close();
            } else if (!inFlight.isEmpty()) {
                inFlight.remove(random.nextInt(inFlight.size())).run();
            }
        }
        while (!inFlight.isEmpty()) {
            inFlight.removeLast().run();
        }

        assertThat(small.peakBytes()).isBetween(7L * MIB, 8L * MIB);
        assertThat(small.waitingRequests()).isZero();
        assertThat(small.usedBytes()).isZero();
    }

    @Test
    void givingBackTooMuchIsABug() {
        assertThatExceptionOfType(AssertionError.class)
                .isThrownBy(() -> budget.newAccount(Runnable::run).giveBack(1));
    }

    @ParameterizedTest
    @CsvSource({"512, 1024, 128", "1536, 2048, 384", "1536, 1024, 128", "512, 256, 32"})
    void thePoolsCachesGetAQuarterOfTheDirectMemory(long direct, long container, long expected) {
        assertThat(AgentMemory.within(direct * MIB, 256 * MIB, container * MIB).cacheBytes())
                .isEqualTo(expected * MIB);
    }

    @ParameterizedTest
    @CsvSource({"512, 256, 1024, 256", "512, 256, 768, 128", "2048, 256, 65536, 1024", "512, 256, 256, 64"})
    void theTighterOfTheJvmAndTheContainerDecides(long direct, long heap, long container, long expected) {
        long[] total = {0};
        AgentMemory.within(direct * MIB, heap * MIB, container * MIB)
                .forEach((_, part) -> total[0] += part.limitBytes());

        assertThat(total[0]).isEqualTo(expected * MIB);
    }
}
