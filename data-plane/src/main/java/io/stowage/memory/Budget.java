package io.stowage.memory;

import static io.stowage.loop.Invariant.check;

import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Queue;
import java.util.SequencedSet;
import java.util.concurrent.Executor;

/**
 * A number of bytes that accounts share. An account may hold its bytes for any time, as when its volume is paused, so
 * these rules keep room for the others:
 *
 * <ul>
 *   <li>An account takes more only while it is below its share. The share is large while the others hold nothing, and
 *       shrinks to a floor as they fill half of the budget. So the other half can give that minimum to many accounts.
 *   <li>When even that is used up, accounts wait in one queue, and get one request each in turn.
 *   <li>The last sixteenth is reserved for accounts that hold very little, and they skip the queue.
 *   <li>Accounts that can get stuck together form a {@link Group}, which takes no more once it holds half.
 * </ul>
 *
 * <p>All loops share a budget, under its lock. A request that has waited is told of its grant on its own loop.
 */
public final class Budget {
    private static final long SHARE_BYTES_MAX = 16 << 20;
    private static final long FLOOR_BYTES_MAX = 1 << 20;

    private final long limitBytes;
    private final long shareBytesMax;
    private final long floorBytes;
    private final long smallAccountBytes;
    private final long reserveBytes;
    /** Accounts below their share whose next request waits for room. */
    private final SequencedSet<Account> queue = new LinkedHashSet<>();

    private final Queue<Account> toExamine = new ArrayDeque<>();

    private long usedBytes;
    private long peakBytes;
    private long returns;
    private int waitingRequests;

    public Budget(long limitBytes) {
        this.limitBytes = limitBytes;
        shareBytesMax = Math.min(SHARE_BYTES_MAX, limitBytes / 4);
        floorBytes = Math.clamp(limitBytes / 32, 1, FLOOR_BYTES_MAX);
        smallAccountBytes = floorBytes / 8;
        reserveBytes = limitBytes / 16;
    }

    /** An account that holds nothing and waits for nothing need not be closed. */
    public Account newAccount(Executor loop) {
        return newGroup().newAccount(loop);
    }

    public Group newGroup() {
        return newGroup(limitBytes / 2);
    }

    /** The group takes no more once it holds that much. */
    public Group newGroup(long fullBytes) {
        return new Group(fullBytes, false);
    }

    /** For accounts that wait for different things: once the group is full, those that hold very little still go on. */
    public Group newLooseGroup(long fullBytes) {
        return new Group(fullBytes, true);
    }

    public long limitBytes() {
        return limitBytes;
    }

    public synchronized long usedBytes() {
        return usedBytes;
    }

    public synchronized long peakBytes() {
        return peakBytes;
    }

    public synchronized int waitingRequests() {
        return waitingRequests;
    }

    private void grantWaiting() {
        while (true) {
            if (!queue.isEmpty() && queue.getFirst().group.isFull()) {
                toExamine.add(queue.removeFirst());
            } else if (!queue.isEmpty() && queue.getFirst().nextFits()) {
                Account first = queue.removeFirst();
                toExamine.add(first);
                first.grantNext();
            } else if (!toExamine.isEmpty()) {
                toExamine.remove().examine();
            } else {
                break;
            }
        }
    }

    /** A request that may still be waiting. */
    public interface Ticket {
        Ticket NONE = () -> {};

        /** Does nothing once the callback has run. */
        void cancel();
    }

    /** Accounts that wait for the same thing, such as all peers of one disk. */
    public final class Group {
        /** Accounts that wait for the group to give something back, in turn. */
        private final SequencedSet<Account> blocked = new LinkedHashSet<>();

        private long heldBytes;
        private long returns;

        private final long fullBytes;

        private final boolean loose;

        private Group(long fullBytes, boolean loose) {
            this.loose = loose;
            this.fullBytes = fullBytes;
        }

        public Account newAccount(Executor loop) {
            return new Account(this, loop);
        }

        private boolean isFull() {
            return heldBytes >= fullBytes;
        }

        private void giveBack(long bytes) {
            heldBytes -= bytes;
            returns++;
            while (!blocked.isEmpty()) {
                toExamine.add(blocked.removeFirst());
            }
        }
    }

    /** One user of the budget. Its requests are granted in order. */
    public final class Account {
        private final SequencedSet<Waiting> waiting = new LinkedHashSet<>();
        private final Group group;
        private final Executor loop;
        private long heldBytes;
        private long ownReturns;

        /** Requests that are granted, and whose callbacks have not run yet. Later ones must not pass them. */
        private int untold;

        private boolean closed;

        private Account(Group group, Executor loop) {
            this.group = group;
            this.loop = loop;
        }

        /** Takes the bytes if that needs no waiting. */
        public boolean tryTake(int bytes) {
            synchronized (Budget.this) {
                if (closed || untold > 0 || !waiting.isEmpty() || !mayTake(bytes)) {
                    return false;
                }
                charge(bytes);
                return true;
            }
        }

        /**
         * Runs the callback once the bytes are taken: inside this call, or as a task of the account's loop. Never wait
         * here while holding memory of this budget that only the grant would free.
         */
        public Ticket take(int bytes, Runnable granted) {
            return take(bytes, loop, granted);
        }

        /** The same for a user on another loop. */
        public Ticket take(int bytes, Executor userLoop, Runnable granted) {
            if (tryTake(bytes)) {
                granted.run();
                return Ticket.NONE;
            }
            synchronized (Budget.this) {
                if (closed) {
                    return Ticket.NONE;
                }
                Waiting request = new Waiting(bytes, userLoop, granted);
                waiting.add(request);
                waitingRequests++;
                reconsider();
                return request;
            }
        }

        public void giveBack(long bytes) {
            synchronized (Budget.this) {
                if (closed || bytes == 0) {
                    return;
                }
                check(bytes > 0 && bytes <= heldBytes, "an account gives back only what it holds");
                heldBytes -= bytes;
                usedBytes -= bytes;
                group.giveBack(bytes);
                ownReturns++;
                returns++;
                reconsider();
            }
        }

        /** Forgets what waits, and gives back all that is held. Later calls do nothing. */
        public void close() {
            synchronized (Budget.this) {
                waitingRequests -= waiting.size();
                waiting.clear();
                queue.remove(this);
                usedBytes -= heldBytes;
                group.giveBack(heldBytes);
                heldBytes = 0;
                closed = true;
                grantWaiting();
            }
        }

        public long heldBytes() {
            synchronized (Budget.this) {
                return heldBytes;
            }
        }

        /** A number that changes whenever memory that this account would wait for is given back. */
        public long progress() {
            synchronized (Budget.this) {
                if (group.isFull()) {
                    return group.returns;
                }
                return heldBytes >= floorBytes ? ownReturns : returns;
            }
        }

        private boolean mayTake(int bytes) {
            return (!group.isFull() || (group.loose && staysSmallWith(bytes)))
                    && belowShare()
                    && fits(bytes)
                    && (queue.isEmpty() || staysSmallWith(bytes));
        }

        private boolean belowShare() {
            long half = limitBytes / 2;
            long leftByOthers = half - (usedBytes - heldBytes);
            return heldBytes < floorBytes || heldBytes * half < shareBytesMax * leftByOthers;
        }

        private boolean staysSmallWith(int bytes) {
            return heldBytes + bytes <= smallAccountBytes;
        }

        private boolean fits(int bytes) {
            check(bytes <= limitBytes - reserveBytes, "a request fits in an empty budget");
            return usedBytes + bytes <= (staysSmallWith(bytes) ? limitBytes : limitBytes - reserveBytes);
        }

        private boolean nextFits() {
            return fits(waiting.getFirst().bytes);
        }

        private void charge(int bytes) {
            heldBytes += bytes;
            group.heldBytes += bytes;
            usedBytes += bytes;
            check(usedBytes <= limitBytes, "a budget lends no more than its limit");
            peakBytes = Math.max(peakBytes, usedBytes);
        }

        private void reconsider() {
            if (!waiting.isEmpty()) {
                toExamine.add(this);
            }
            grantWaiting();
        }

        /** Grants the next request, or queues the account. One at its share waits until it gives something back. */
        private void examine() {
            if (waiting.isEmpty()) {
                return;
            }
            if (mayTake(waiting.getFirst().bytes)) {
                queue.remove(this);
                toExamine.add(this);
                grantNext();
            } else if (group.isFull()) {
                group.blocked.add(this);
            } else if (belowShare()) {
                queue.add(this);
            }
        }

        private void grantNext() {
            Waiting next = waiting.removeFirst();
            waitingRequests--;
            charge(next.bytes);
            untold++;
            next.untoldGrant = true;
            next.userLoop.execute(next::tell);
        }

        private final class Waiting implements Ticket {
            final int bytes;
            final Executor userLoop;
            final Runnable granted;
            boolean untoldGrant;

            Waiting(int bytes, Executor userLoop, Runnable granted) {
                this.userLoop = userLoop;
                this.bytes = bytes;
                this.granted = granted;
            }

            void tell() {
                synchronized (Budget.this) {
                    if (!takeGrant() || closed) {
                        return;
                    }
                }
                granted.run();
            }

            private boolean takeGrant() {
                boolean was = untoldGrant;
                untoldGrant = false;
                untold -= was ? 1 : 0;
                return was;
            }

            @Override
            public void cancel() {
                synchronized (Budget.this) {
                    if (takeGrant()) {
                        giveBack(bytes);
                    } else if (waiting.remove(this)) {
                        waitingRequests--;
                        if (waiting.isEmpty()) {
                            queue.remove(Account.this);
                        }
                        reconsider();
                    }
                }
            }
        }
    }
}
