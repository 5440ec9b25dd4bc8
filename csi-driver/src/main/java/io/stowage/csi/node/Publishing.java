package io.stowage.csi.node;

import io.stowage.csi.Access;
import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.IscsiSession;
import io.stowage.csi.node.host.KernelDevice;
import io.stowage.csi.node.host.Mounts;
import io.stowage.csi.node.host.Mounts.Mount;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.csi.node.host.ScsiDisk;
import io.stowage.csi.v1.VolumeUsage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Hands a staged volume to a pod, by a bind mount of its filesystem or of its device file. */
final class Publishing {
    private final Programs programs;
    private final Mounts mounts;
    private final Path scratchDir;

    Publishing(Programs programs, Mounts mounts, Path scratchDir) {
        this.programs = programs;
        this.mounts = mounts;
        this.scratchDir = scratchDir;
    }

    boolean isPublished(String volume, Path target) {
        return Staging.liveDisk(volume)
                .flatMap(disk -> mounts.at(target).filter(mount -> mount.uses(disk)))
                .isPresent();
    }

    void publish(String volume, Access access, boolean readOnly, Path staging, Path target) {
        ScsiDisk disk = Staging.liveDisk(volume)
                .filter(found -> access.block()
                        || mounts.at(staging)
                                .filter(mount -> mount.isFilesystemOf(found))
                                .isPresent())
                .orElseThrow(() -> Refusal.precondition("volume " + volume + " is not staged at " + staging));
        clearScratch(volume);
        // A restarted kubelet publishes again for a pod that has the mount of an earlier attachment.
        if (mounts.at(target).filter(Mount::dead).isPresent()) {
            mounts.unmount(target);
        }
        Optional<Mount> present = mounts.at(target);
        if (present.isPresent()) {
            boolean same = access.block()
                    ? present.get().isDeviceFileOf(disk) && disk.top().readOnly() == readOnly
                    : present.get().isFilesystemOf(disk) && present.get().readOnly() == readOnly;
            if (!same) {
                throw Refusal.exists("another volume, or this one in another way, is mounted at " + target);
            }
            return;
        }
        // The kubelet binds a published device file once more, for itself.
        List<Mount> others = mounts.of(disk).stream()
                .filter(mount -> !mount.point().equals(staging))
                .toList();
        if (access.onePod() && !others.isEmpty()) {
            throw Refusal.precondition("volume " + volume + " is ReadWriteOncePod, and is in use at "
                    + others.getFirst().point());
        }
        try {
            if (access.block()) {
                publishDevice(volume, disk.top(), readOnly, !others.isEmpty(), target);
            } else {
                publishFilesystem(volume, readOnly, staging, target);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Binds the staged NFS mount to the target, by way of a scratch mount that is named after the key. */
    void publishNfs(String key, boolean readOnly, Path staging, Path target) {
        Optional<Mount> present = mounts.at(target);
        if (present.isPresent()) {
            if (!mounts.ofSameFilesystem(staging).contains(present.get())
                    || present.get().readOnly() != readOnly) {
                throw Refusal.exists("another volume, or this one in another way, is mounted at " + target);
            }
            return;
        }
        try {
            clearScratch(key);
            publishFilesystem(key, readOnly, staging, target);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void unpublish(String volume, Path target) {
        clearScratch(volume);
        mounts.unmount(target);
        try {
            Files.deleteIfExists(target);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<VolumeUsage> usage(String volume, Path point) {
        Optional<ScsiDisk> disk = IscsiSession.of(volume).flatMap(IscsiSession::disk);
        Mount mount = disk.flatMap(found -> mounts.at(point).filter(candidate -> candidate.uses(found)))
                .orElseThrow(() -> Refusal.notFound("volume " + volume + " is not mounted at " + point));
        if (mount.isDeviceFileOf(disk.get())) {
            return List.of(VolumeUsage.newBuilder()
                    .setUnit(VolumeUsage.Unit.BYTES)
                    .setTotal(disk.get().top().sizeBytes())
                    .build());
        }
        return filesystemUsage(point);
    }

    List<VolumeUsage> filesystemUsage(Path point) {
        String line = programs.check(Command.of("stat", "--file-system", "--format=%S %b %f %a %c %d", point.toString())
                        .on("the statistics of " + point))
                .output();
        long[] numbers = Arrays.stream(line.strip().split(" ", -1))
                .mapToLong(Long::parseLong)
                .toArray();
        long blockBytes = numbers[0];
        return List.of(
                usage(
                        VolumeUsage.Unit.BYTES,
                        numbers[1] * blockBytes,
                        numbers[2] * blockBytes,
                        numbers[3] * blockBytes),
                usage(VolumeUsage.Unit.INODES, numbers[4], numbers[5], numbers[5]));
    }

    /** Removes what a publish that died halfway has left. */
    void clearScratch(String volume) {
        Path scratch = scratchDir.resolve(volume);
        mounts.unmount(scratch);
        try {
            Files.deleteIfExists(scratch);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static VolumeUsage usage(VolumeUsage.Unit unit, long total, long free, long available) {
        return VolumeUsage.newBuilder()
                .setUnit(unit)
                .setTotal(total)
                .setUsed(total - free)
                .setAvailable(available)
                .build();
    }

    /** A read-only mount of a device file still lets writes through, so the disk itself has to refuse them. */
    private void publishDevice(String volume, KernelDevice disk, boolean readOnly, boolean shared, Path target)
            throws IOException {
        if (disk.readOnly() != readOnly) {
            if (shared) {
                throw Refusal.precondition("the raw volume " + volume + " cannot be read-only for one pod and"
                        + " writable for another at the same time");
            }
            disk.setReadOnly(programs, readOnly);
        }
        Files.createDirectories(Objects.requireNonNull(target.getParent()));
        if (!Files.exists(target)) {
            Files.createFile(target);
        }
        mounts.bind(Path.of(disk.path()), target);
    }

    private void publishFilesystem(String volume, boolean readOnly, Path staging, Path target) throws IOException {
        Files.createDirectories(target);
        if (!readOnly) {
            mounts.bind(staging, target);
            return;
        }
        // A new mount propagates to the host with its flags, but a later remount does not. So make a read-only mount
        // aside, and bind that to the target.
        Path scratch = Files.createDirectories(scratchDir.resolve(volume));
        try {
            mounts.bind(staging, scratch);
            mounts.makeReadOnly(scratch);
            mounts.bind(scratch, target);
        } finally {
            clearScratch(volume);
        }
    }
}
