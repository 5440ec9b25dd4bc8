package io.stowage.csi.node;

import io.stowage.crds.Encryption;
import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.MarkerFiles;
import io.stowage.csi.node.nfs.NfsMounts;
import io.stowage.protocol.v1.Lun;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Does for shared files what the kubelet never asks for: it grows a server's filesystem, and frees a client that was fenced. */
final class NfsSweeper {
    private static final Logger LOG = LoggerFactory.getLogger(NfsSweeper.class);

    private final AgentClient agent;
    private final NfsMounts clients;
    private final MarkerFiles servers;
    private final Expansion expansion;
    private final VolumeLocks locks;

    /** By volume: the size that its server's filesystem is known to have been grown for. */
    private final Map<String, Long> grownBytes = new HashMap<>();

    /** The orphans of the last sweep. Failing a mount's I/O drops its cached writes, so it takes two sweeps in a row. */
    private List<String> suspects = List.of();

    /** @param servers has the staging path of each volume that is staged for its NFS server */
    NfsSweeper(AgentClient agent, NfsMounts clients, MarkerFiles servers, Expansion expansion, VolumeLocks locks) {
        this.agent = agent;
        this.clients = clients;
        this.servers = servers;
        this.expansion = expansion;
        this.locks = locks;
    }

    void sweep() {
        List<String> served = servers.volumes();
        grownBytes.keySet().retainAll(served);
        served.forEach(volume -> attempt(volume, volume, () -> grow(volume)));
        List<String> mounted = clients.volumes();
        List<String> orphans = mounted.isEmpty()
                ? List.of()
                : agent.nfsVolumes()
                        .map(allowed -> mounted.stream()
                                .filter(volume -> !allowed.contains(volume))
                                .toList())
                        .orElse(List.of());
        orphans.stream()
                .filter(suspects::contains)
                .forEach(volume -> attempt(volume, VolumeLocks.clientKey(volume), () -> clients.abandon(volume)));
        suspects = orphans;
    }

    private void grow(String volume) {
        if (agent.ask(volume) instanceof AgentClient.Served(Lun lun)
                && grownBytes.getOrDefault(volume, 0L) < lun.getSizeBytes()) {
            Staging.liveDisk(volume).ifPresent(disk -> {
                expansion.expand(
                        volume,
                        Path.of(servers.read(volume)),
                        lun.getSizeBytes()
                                - Encryption.headerBytes(disk.mapping().isPresent()),
                        Map.of());
                grownBytes.put(volume, lun.getSizeBytes());
            });
        }
    }

    private void attempt(String volume, String lock, Runnable step) {
        try {
            locks.runIfFree(lock, step);
        } catch (Refusal e) {
            LOG.warn("volume {}: {}", volume, e.reason());
        }
    }
}
