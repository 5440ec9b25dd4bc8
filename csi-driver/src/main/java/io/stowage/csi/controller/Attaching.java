package io.stowage.csi.controller;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Encryption;
import io.stowage.crds.Names;
import io.stowage.crds.NfsServers;
import io.stowage.crds.NfsStatus;
import io.stowage.csi.Access;
import io.stowage.csi.PublishContext;
import io.stowage.csi.Refusal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Attaches volumes to nodes and detaches them. */
final class Attaching {
    private static final Logger LOG = LoggerFactory.getLogger(Attaching.class);

    private final Cluster cluster;
    private final Watches<BlockVolume> watches;

    Attaching(Cluster cluster, Watches<BlockVolume> watches) {
        this.cluster = cluster;
        this.watches = watches;
    }

    /** Returns once the node's agent serves the LUN, or the volume's NFS server is ready for the node. Gives the publish context. */
    Map<String, String> attach(String handle, String node, Access access) {
        String name = NfsServers.volumeOf(handle);
        Predicate<BlockVolume> served =
                access.overNfs() ? volume -> !nfsAddressFor(volume, node).isEmpty() : volume -> volume.servingOn(node);
        try (var watch = watches.open(name)) {
            BlockVolume requested = Volumes.retrying(
                    () -> request(Volumes.require(cluster, name), NfsServers.isHandle(handle), node, access));
            BlockVolume volume = watch.until(
                            requested,
                            v -> served.test(v) || v.attachmentFailure(node).isPresent())
                    .orElseThrow(() -> Volumes.missing(name));
            if (served.test(volume)) {
                return access.overNfs()
                        ? PublishContext.ofNfs(nfsAddressFor(volume, node))
                        : new PublishContext(volume.volumeId(), volume.getSpec().formatted(), Encryption.of(volume))
                                .toMap();
            }
            // UNAVAILABLE, not a final error: the request stays in the spec, so the caller must still unpublish.
            throw volume.attachmentFailure(node)
                    .map(why -> Refusal.unavailable("volume " + name + " cannot be served: " + why))
                    .orElseGet(() ->
                            access.overNfs() ? nfsNotYet(volume, node) : Volumes.notYet(volume, "attached to " + node));
        }
    }

    /** Empty until the node can mount. */
    private static String nfsAddressFor(BlockVolume volume, String node) {
        NfsStatus nfs = volume.status().nfs();
        return nfs != null
                        && nfs.ready()
                        && volume.status().nfsClientAddresses().containsKey(node)
                ? nfs.address()
                : "";
    }

    private static Refusal nfsNotYet(BlockVolume volume, String node) {
        NfsStatus nfs = volume.status().nfs();
        String why = nfs == null
                ? "the operator has started none; see the chart's value nfs.enabled"
                : nfs.ready()
                        ? "the agent on " + node + " has not reported its addresses; see that it runs, and is upgraded"
                        : nfs.message();
        return Refusal.unavailable(
                "the NFS server of volume " + volume.name() + " is not ready for " + node + ": " + why);
    }

    /** Never waits for that node's agent, so it works while the node is dead. An empty node means any. */
    void detach(String handle, String node) {
        String name = NfsServers.volumeOf(handle);
        Predicate<String> nodes = each -> node.isEmpty() || node.equals(each);
        try (var watch = watches.open(name)) {
            Optional<BlockVolume> stuck = Volumes.retrying(() -> Volumes.find(cluster, name)
                            .map(volume -> change(
                                    volume,
                                    PublishSpecs.remove(volume.getSpec(), NfsServers.isHandle(handle), nodes),
                                    "detaching",
                                    node)))
                    .flatMap(volume -> watch.until(volume, v -> hasLeft(v, node)))
                    .filter(volume -> !hasLeft(volume, node));
            if (stuck.isPresent()) {
                throw Volumes.notYet(stuck.get(), "detached");
            }
        }
    }

    private BlockVolume request(BlockVolume volume, boolean forNfsServer, String node, Access access) {
        if (!volume.getSpec().usingNodes().contains(node)
                && (!Names.validForResource(node) || !cluster.hasNode(node))) {
            throw Refusal.notFound("there is no node named '" + node + "'");
        }
        return change(volume, PublishSpecs.add(volume, forNfsServer, node, access), "attaching", node);
    }

    private BlockVolume change(BlockVolume volume, BlockVolumeSpec spec, String verb, String node) {
        if (spec.equals(volume.getSpec())) {
            return volume;
        }
        BlockVolume changed = cluster.setSpec(volume, spec);
        LOG.info("{} volume {}: {}", verb, volume.name(), node.isEmpty() ? "every node" : node);
        return changed;
    }

    /** What the spec still names is the NFS server's attachment, or a later call's. */
    private static boolean hasLeft(BlockVolume volume, String node) {
        List<String> kept = volume.getSpec().attachedNodes();
        return node.isEmpty() ? !kept.isEmpty() || volume.detached() : kept.contains(node) || volume.released(node);
    }
}
