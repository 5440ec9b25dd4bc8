package io.stowage.store.edit;

import io.stowage.loop.Loop;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.NodeKind;
import io.stowage.store.tree.Tree;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** Goes through the pages of a range, and passes over whole subtrees that are of no interest. */
public final class PageScan {
    private static final int STEPS_PER_TURN = 4096;
    private static final int PAGES_AHEAD = 32;

    /** A page counts as so many steps. */
    private static final int PAGE_STEPS = 32;

    /** Tells whether the subtree of that level, on the way to the page, can be passed over. */
    public interface Filter {
        boolean skips(int level, long page) throws Blocked;
    }

    /** Is run again for the same page if it is blocked. */
    public interface Visitor {
        void visit(long page) throws Blocked;
    }

    private final NodeCache nodes;
    private final Loop loop;
    private final Supplier<List<Tree>> trees;
    private final Filter filter;
    private final Visitor visitor;
    private final long end;
    private long page;
    private long prefetchedUntil;

    /** @param trees those whose pages the visitor reads; the scan ends with FAILED when there are none */
    public PageScan(
            NodeCache nodes,
            Loop loop,
            Supplier<List<Tree>> trees,
            long first,
            long end,
            Filter filter,
            Visitor visitor) {
        this.nodes = nodes;
        this.loop = loop;
        this.trees = trees;
        this.filter = filter;
        this.visitor = visitor;
        this.end = end;
        page = first;
    }

    /** May answer inside the call. */
    public void start(Done done) {
        nodes.attempt(() -> scan(done), done);
    }

    private void scan(Done done) throws Blocked {
        List<Tree> now = trees.get();
        if (now.isEmpty()) {
            throw Blocked.forGood(StoreStatus.FAILED);
        }
        Tree shape = now.getFirst();
        int top = shape.heightFor(Math.max(0, end - 1));
        int level = top;
        for (int steps = 0; page < end; steps++) {
            if (steps > STEPS_PER_TURN) {
                // A timer, because the loop looks at its sockets and disks only once it has run out of tasks.
                loop.schedule(Duration.ofNanos(1), () -> start(done));
                return;
            }
            boolean skipped = filter.skips(level, page);
            if (!skipped && level > 0) {
                level--;
                continue;
            }
            if (!skipped) {
                prefetch(now);
                visitor.visit(page);
                steps += PAGE_STEPS;
            }
            page = shape.spanEnd(level, page);
            while (level < top && page % shape.span(level + 1) == 0) {
                level++;
            }
        }
        done.done(StoreStatus.OK);
    }

    private void prefetch(List<Tree> now) throws Blocked {
        if (prefetchedUntil > page + PAGES_AHEAD / 2) {
            return;
        }
        long limit = Math.min(Math.min(end, page + PAGES_AHEAD), now.getFirst().spanEnd(1, page));
        for (prefetchedUntil = Math.max(prefetchedUntil, page); prefetchedUntil < limit; prefetchedUntil++) {
            if (!filter.skips(0, prefetchedUntil)) {
                for (Tree tree : now) {
                    nodes.prefetch(tree.refAt(0, prefetchedUntil), NodeKind.PAGE);
                }
            }
        }
    }
}
