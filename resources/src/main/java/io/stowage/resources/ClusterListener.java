package io.stowage.resources;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.StoragePool;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Watches the nodes, pools and volumes of a store. An empty value means that the resource was removed. */
public interface ClusterListener {
    void nodeChanged(String name, Optional<NodeFacts> node);

    void poolChanged(String name, Optional<StoragePool> pool);

    void volumeChanged(String name, Optional<BlockVolume> volume);

    /** Returns once the listener has been called for every existing resource. */
    static Subscription follow(ResourceStore store, ClusterListener listener) {
        List<Subscription> watches = new ArrayList<>();
        Subscription all = () -> watches.forEach(Subscription::close);
        try {
            watches.add(store.watchNodes(Watchers.of(NodeFacts::name, listener::nodeChanged)));
            watches.add(store.pools().watch(Watchers.of(StoragePool::name, listener::poolChanged)));
            watches.add(store.volumes().watch(Watchers.of(BlockVolume::name, listener::volumeChanged)));
            return all;
        } catch (RuntimeException e) {
            all.close();
            throw e;
        }
    }
}
