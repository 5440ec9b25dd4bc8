package io.stowage.simulator.workload;

import io.stowage.simulator.initiator.ScsiInitiator;
import io.stowage.simulator.oracle.SectorRange;
import io.stowage.simulator.oracle.SharerModel;
import io.stowage.simulator.oracle.Stamps;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.World;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** What the pods of a shared volume do to coordinate: they race for a sector, and register keys that the others read. */
public final class Rivalry {
    private final World world;
    private final VolumeModel volume;
    private final Set<Session> registering = new HashSet<>();
    private long lastKey;

    public Rivalry(World world, VolumeModel volume) {
        this.world = world;
        this.volume = volume;
    }

    void play(List<Client> clients) {
        List<Client> running = clients.stream()
                .filter(client -> client.running() && client.logIn() != null)
                .toList();
        if (running.isEmpty()) {
            return;
        }
        Client client = world.random.pick(running);
        switch (world.random.between(0, 5)) {
            case 0 -> race(client, running);
            case 1 -> register(client);
            case 2 -> readKeys(client);
            default -> {}
        }
    }

    private void race(Client reader, List<Client> rivals) {
        int sector = volume.hotRanges.getFirst().first();
        reader.session().read(sector, 1, value -> {
            List<Session> sessions = rivals.stream()
                    .filter(Client::running)
                    .map(Client::logIn)
                    .filter(Objects::nonNull)
                    .filter(session -> !session.readOnly())
                    .toList();
            // Of no session, so that it also conflicts with what the rivals' own earlier sessions have left.
            SharerModel.Lock all = new SharerModel.Lock("", new SectorRange(sector, 1), true, () -> true);
            if (value == Stamps.GARBAGE || !volume.sharers.tryLock(all)) {
                return;
            }
            volume.sharers.unlock(all, false);
            int[] winners = {0};
            sessions.forEach(session -> session.compareAndWrite(sector, value, () -> {
                world.cover(Coverage.RACE_WON);
                if (++winners[0] > 1) {
                    throw Invariant.COMPARISONS_ARE_ATOMIC.violated(
                            "two pods have replaced #%d in sector %d", value, sector);
                }
            }));
        });
    }

    /** A key's upper half names the node, and its lower half only rises. */
    public void register(Client client) {
        Session session = client.session();
        if (session.readOnly() || !registering.add(session)) {
            return;
        }
        long key = (long) client.machine.name.hashCode() << Integer.SIZE | ++lastKey;
        session.command((initiator, ended) -> initiator.register(key, (verdict, _) -> {
            ended.run();
            registering.remove(session);
            if (verdict == ScsiInitiator.Verdict.GOOD && client.running()) {
                volume.sharers.registered(client.machine.name, key);
            }
        }));
    }

    public void readKeys(Client client) {
        Map<String, Long> expected = volume.sharers.keys();
        client.session()
                .command((initiator, ended) -> initiator.readKeys((verdict, data) -> {
                    ended.run();
                    if (verdict != ScsiInitiator.Verdict.GOOD || !client.running()) {
                        return;
                    }
                    List<Long> keys = new ArrayList<>();
                    for (data.skipBytes(Long.BYTES); data.isReadable(); ) {
                        keys.add(data.readLong());
                    }
                    world.cover(Coverage.KEYS_READ);
                    expected.forEach((node, key) -> {
                        if (keys.stream()
                                .noneMatch(shown -> shown >> Integer.SIZE == key >> Integer.SIZE && shown >= key)) {
                            throw Invariant.RESERVATIONS_LAST.violated(
                                    "%s has registered %d, but %s sees %s", node, key, client.machine, keys);
                        }
                    });
                }));
    }
}
