package io.stowage.volume.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class RangeLocksTest {
    private static final class Held extends RangeLocks.Claim {
        final boolean exclusive;
        boolean granted;
        boolean passesPaused;

        Held(long start, long end, boolean exclusive) {
            super(start, end, exclusive);
            this.exclusive = exclusive;
        }

        @Override
        protected boolean passesPaused() {
            return passesPaused;
        }

        @Override
        protected void granted() {
            assertThat(granted).isFalse();
            granted = true;
        }
    }

    @Property(seed = "1", tries = 100)
    void aClaimIsGrantedExactlyWhenNoEarlierOneConflicts(@ForAll long seed) {
        Random random = new Random(seed);
        RangeLocks locks = new RangeLocks();
        List<Held> claims = new ArrayList<>();
        for (int step = 0; step < 100; step++) {
            List<Held> granted = claims.stream().filter(claim -> claim.granted).toList();
            if (granted.isEmpty() || random.nextInt(5) < 3) {
                int start = random.nextInt(20);
                claims.add(new Held(start, start + 1L + random.nextInt(4), random.nextBoolean()));
                locks.claim(claims.getLast());
            } else {
                Held done = granted.get(random.nextInt(granted.size()));
                claims.remove(done);
                locks.release(done);
            }
            for (int i = 0; i < claims.size(); i++) {
                Held claim = claims.get(i);
                boolean blocked = claims.subList(0, i).stream()
                        .anyMatch(earlier -> earlier.start < claim.end
                                && claim.start < earlier.end
                                && (earlier.exclusive || claim.exclusive));
                assertThat(claim.granted).isEqualTo(!blocked);
            }
        }
    }

    @Example
    void aPausedWriteHoldsBackRequestsInTheirOrderButNoRebuild() {
        RangeLocks locks = new RangeLocks();
        Held write = new Held(0, 2, true);
        Held second = new Held(1, 3, true);
        Held read = new Held(2, 3, false);
        Held rebuild = new Held(0, 9, true);
        rebuild.passesPaused = true;
        List.of(write, second, rebuild, read).forEach(locks::claim);
        List<String> events = new ArrayList<>();
        locks.afterCurrentChanges(() -> events.add("all"));
        locks.afterRunningChanges(() -> events.add("running"));

        write.granted = false;
        locks.pause(write);
        locks.claim(write);
        assertThat(List.of(write, second, rebuild, read))
                .filteredOn(held -> held.granted)
                .containsExactly(rebuild);

        locks.release(rebuild);
        assertThat(List.of(write, second, read))
                .filteredOn(held -> held.granted)
                .containsExactly(write);
        assertThat(events).containsExactly("running");

        locks.release(write);
        assertThat(List.of(second, read)).filteredOn(held -> held.granted).containsExactly(second);

        locks.release(second);
        assertThat(read.granted).isTrue();
        assertThat(events).containsExactly("running", "all");
    }

    @Example
    void releasingAClaimTwiceOrBeforeItsGrantBreaksAnInvariant() {
        RangeLocks locks = new RangeLocks();
        Held first = new Held(0, 1, true);
        Held second = new Held(0, 1, true);
        locks.claim(first);
        locks.claim(second);
        assertThatThrownBy(() -> locks.release(second)).hasMessageContaining("broken invariant");
        locks.release(first);
        assertThatThrownBy(() -> locks.release(first)).hasMessageContaining("broken invariant");
    }

    @Example
    void aBarrierWaitsOnlyForEarlierChanges() {
        RangeLocks locks = new RangeLocks();
        Held write = new Held(0, 1, true);
        locks.claim(write);
        locks.claim(new Held(5, 6, false));
        List<String> events = new ArrayList<>();

        locks.afterCurrentChanges(() -> events.add("passed"));
        locks.claim(new Held(9, 10, true));
        assertThat(events).isEmpty();

        locks.release(write);
        assertThat(events).containsExactly("passed");
    }
}
