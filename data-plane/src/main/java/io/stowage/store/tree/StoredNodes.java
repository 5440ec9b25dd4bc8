package io.stowage.store.tree;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.MirroredBlocks;
import io.stowage.store.format.NodeRef;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads nodes from their two places, and trusts no pointer in them. Leaves inherited nodes to another source. */
public final class StoredNodes implements NodeSource {
    private final MirroredBlocks blocks;
    private final Supplier<Geometry> geometry;
    private final @Nullable NodeSource inherited;

    public StoredNodes(MirroredBlocks blocks, Supplier<Geometry> geometry, @Nullable NodeSource inherited) {
        this.blocks = blocks;
        this.geometry = geometry;
        this.inherited = inherited;
    }

    @Override
    public boolean isPossible(NodeRef ref, NodeKind kind) {
        if (ref.isInherited()) {
            return inherited != null && inherited.isPossible(ref, kind);
        }
        return geometry.get().holds(ref.key(), 1) && geometry.get().holds(ref.mirror(), 1);
    }

    @Override
    public void read(
            NodeRef ref,
            NodeKind kind,
            boolean bothCopies,
            NodeBytes bytes,
            Consumer<MirroredBlocks.@Nullable Missing> then) {
        if (ref.isInherited()) {
            requireNonNull(inherited).read(ref, kind, bothCopies, bytes, then);
            return;
        }
        Consumer<MirroredBlocks.Result> decode = result -> then.accept(
                switch (result) {
                    case MirroredBlocks.Found(ByteBuf payload) -> {
                        bytes.readFrom(payload);
                        yield kind != NodeKind.PAGE || hasPossiblePlaces(bytes) ? null : MirroredBlocks.Missing.DAMAGED;
                    }
                    case MirroredBlocks.Missing missing -> missing;
                });
        if (bothCopies) {
            blocks.readBoth(ref, decode);
        } else {
            blocks.readEither(ref, decode);
        }
    }

    private boolean hasPossiblePlaces(NodeBytes page) {
        Geometry now = geometry.get();
        for (int block = 0; block < now.pageBlocks(); block++) {
            if (page.hasPlace(block) && !now.holds(page.place(block), 1)) {
                return false;
            }
        }
        return true;
    }
}
