package io.stowage.store.check;

import io.stowage.store.format.Geometry;
import java.util.List;

/** Claims and counts the space map's own nodes. */
final class SpaceCensus implements TreeWalk.Visitor {
    private final Claims claims;
    private final Findings findings;
    private long nodeBlocks;
    private boolean complete = true;

    SpaceCensus(Claims claims, Findings findings) {
        this.claims = claims;
        this.findings = findings;
    }

    long nodeBlocks() {
        return nodeBlocks;
    }

    boolean isComplete() {
        return complete;
    }

    @Override
    public boolean enter(TreeWalk.Visit visit) {
        boolean first = claims.claim(visit.ref().key(), () -> node(visit));
        boolean second = claims.claim(visit.ref().mirror(), () -> node(visit));
        nodeBlocks += Geometry.COPIES;
        complete &= first || second;
        return first || second;
    }

    @Override
    public void missing(TreeWalk.Visit visit, Problem.Kind kind, String reason) {
        // An upgrade stores no bitmap for a chunk that is wholly used.
        if (!visit.ref().isLost() || visit.level() > 0) {
            complete = false;
            findings.add(kind, node(visit) + " " + reason);
        }
    }

    @Override
    public void leaves(List<TreeWalk.Found> bitmaps, Runnable then) {
        then.run();
    }

    private static String node(TreeWalk.Visit visit) {
        return "the space map's " + (visit.level() == 0 ? "bitmap" : "index node") + " for chunk " + visit.leaf();
    }
}
