package io.stowage.csi.node;

import io.stowage.crds.Encryption;
import io.stowage.csi.Access;
import io.stowage.csi.PublishContext;
import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.CryptMapping;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.ScsiDisk;
import io.stowage.csi.node.luks.Cryptsetup;
import io.stowage.csi.node.luks.Passphrase;
import io.stowage.csi.node.luks.Passphrases;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens, grows and closes the dm-crypt mappings of volumes. Callers hold the volume's lock. */
final class EncryptedVolumes {
    private static final Logger LOG = LoggerFactory.getLogger(EncryptedVolumes.class);

    private final Programs programs;
    private final Predicate<String> mayWriteHeader;

    /** By staged volume: the Secret that last opened it. A new attachment is opened at a publish, which may bring none. */
    private final Map<String, Passphrases> accepted = new ConcurrentHashMap<>();

    /** By staged volume: a change of passphrase that waits until this node may write the header. */
    private final Map<String, Passphrases> pending = new ConcurrentHashMap<>();

    EncryptedVolumes(Programs programs, Predicate<String> mayWriteHeader) {
        this.mayWriteHeader = mayWriteHeader;
        this.programs = programs;
    }

    /** Opens a disk that has no mapping yet. A blank one gets its header first. */
    void open(String volume, ScsiDisk disk, PublishContext context, Access access, Map<String, String> secret) {
        Passphrases passphrases = secret.isEmpty()
                ? Objects.requireNonNullElseGet(pending.get(volume), () -> remembered(volume))
                : Passphrases.parse(secret);
        Cryptsetup cryptsetup = new Cryptsetup(programs, disk.path());
        // A remembered passphrase may have been changed since, so it must not be a new header's only one.
        if (secret.isEmpty() && !cryptsetup.exists()) {
            throw Refusal.precondition(
                    "volume " + volume
                            + " has no LUKS header, and no passphrase came with the call. Stop all pods that use the claim, and start them again once it is unmounted");
        }
        List<Passphrase> candidates = new ArrayList<>(List.of(passphrases.current()));
        if (mayWriteHeader.test(volume)) {
            LuksFormatter.ensureHeader(
                    volume,
                    context.volumeUuid(),
                    DiskMedium.of(programs, disk),
                    cryptsetup,
                    passphrases.current(),
                    access.block());
            if (!passphrases.previous().isEmpty()) {
                apply(volume, passphrases, cryptsetup);
            }
        } else {
            LuksFormatter.requireHeader(volume, context.volumeUuid(), DiskMedium.of(programs, disk), cryptsetup);
            candidates.addAll(passphrases.previous());
            if (!passphrases.previous().isEmpty()) {
                pending.put(volume, passphrases);
            }
        }
        if (candidates.stream().noneMatch(passphrase -> cryptsetup.open(CryptMapping.newName(volume), passphrase))) {
            throw Passphrases.wrong(volume);
        }
        if (disk.mapping().isEmpty()) {
            // Going on would hand out the disk itself, to be written in the clear.
            throw Refusal.unavailable("cryptsetup has left no mapping on " + disk.path());
        }
        accepted.put(volume, passphrases);
    }

    /** Follows a changed Secret of a volume that is open. Does nothing for any other volume, or without a Secret. */
    void updatePassphrase(String volume, ScsiDisk disk, Map<String, String> secret) {
        if (secret.isEmpty() || disk.mapping().isEmpty()) {
            return;
        }
        Passphrases passphrases = Passphrases.parse(secret);
        if (!passphrases.equals(accepted.get(volume))) {
            pending.put(volume, passphrases);
        }
        applyPending(volume, disk);
    }

    List<String> pendingVolumes() {
        return List.copyOf(pending.keySet());
    }

    /** A VM that migrates is staged while its last node still has the header, so its Secret is applied later. */
    void applyPending(String volume, ScsiDisk disk) {
        if (pending.containsKey(volume) && mayWriteHeader.test(volume)) {
            Passphrases passphrases = Objects.requireNonNull(pending.remove(volume));
            apply(volume, passphrases, new Cryptsetup(programs, disk.path()));
            accepted.put(volume, passphrases);
        }
    }

    /** Grows the disk's mapping, if it has one. */
    void fillDisk(ScsiDisk disk) {
        disk.mapping()
                .filter(mapping -> mapping.sizeBytes() + Encryption.HEADER_BYTES != disk.sizeBytes())
                .ifPresent(new Cryptsetup(programs, disk.path())::resize);
    }

    /** Closes the mappings of earlier attachments. */
    void closeOrphans(String volume) {
        CryptMapping.allOf(volume).stream()
                .filter(CryptMapping::orphaned)
                .forEach(mapping -> Cryptsetup.close(programs, mapping));
    }

    void close(String volume) {
        CryptMapping.allOf(volume).forEach(mapping -> Cryptsetup.close(programs, mapping));
    }

    void forgetPassphrase(String volume) {
        accepted.remove(volume);
        pending.remove(volume);
    }

    /** Without the previous ones: the Secret may have changed since, and an old one must not change the header. */
    private Passphrases remembered(String volume) {
        Passphrases known = accepted.get(volume);
        if (known == null) {
            throw Refusal.precondition(
                    "volume " + volume + " is encrypted, but no passphrase came with the call. Its StorageClass needs"
                            + " csi.storage.k8s.io/node-stage-secret-name and -namespace when the claim is made. If it had them, stop all pods"
                            + " that use the claim, and start them again once it is unmounted");
        }
        return new Passphrases(known.current(), List.of());
    }

    private static void apply(String volume, Passphrases passphrases, Cryptsetup cryptsetup) {
        if (passphrases.applyTo(volume, cryptsetup)) {
            LOG.info("changed the passphrase of volume {}", volume);
        }
    }
}
