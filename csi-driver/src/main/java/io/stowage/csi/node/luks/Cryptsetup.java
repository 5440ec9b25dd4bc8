package io.stowage.csi.node.luks;

import io.stowage.crds.Encryption;
import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.CryptMapping;
import io.stowage.csi.node.host.KernelDevice;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.csi.node.host.Programs.Result;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs cryptsetup on one disk. */
public record Cryptsetup(Programs programs, String path) implements LuksHeader {
    private static final int NOT_LUKS = 1;
    private static final int WRONG_PASSPHRASE = 2;

    /** Fixed, since cryptsetup would otherwise measure the node, and take up to 1 GiB for each volume. */
    private static final List<String> DERIVATION = List.of(
            "--pbkdf=argon2id",
            "--pbkdf-memory=32768",
            "--pbkdf-force-iterations=4",
            "--pbkdf-parallel=1",
            "--force-password");

    /** Bounds the memory when a node stages all its volumes at once. */
    private static final Semaphore DERIVATIONS = new Semaphore(2, true);

    private static final Duration TURN_TIMEOUT = Duration.ofSeconds(90);

    @Override
    public boolean exists() {
        Result result = programs.run(command(List.of("isLuks", path)));
        if (result.status() == NOT_LUKS) {
            return false;
        }
        result.orThrow();
        return true;
    }

    @Override
    public void format(Passphrase passphrase, int sectorBytes) {
        List<String> arguments = new ArrayList<>(DERIVATION);
        arguments.addAll(List.of(
                "luksFormat",
                "--type=luks2",
                "--cipher=aes-xts-plain64",
                "--key-size=512",
                "--sector-size=" + sectorBytes,
                "--offset=" + Encryption.HEADER_BYTES / KernelDevice.SECTOR_BYTES,
                // Room for eight key slots. This area is filled with noise, which takes space in pools and backups.
                "--luks2-keyslots-size=2M",
                path));
        derive(arguments, passphrase.line()).orThrow();
        flush();
    }

    @Override
    public boolean accepts(Passphrase passphrase) {
        return succeedsWith(passphrase, "open", "--test-passphrase", path);
    }

    @Override
    public void add(Passphrase accepted, Passphrase added) {
        List<String> arguments = new ArrayList<>(DERIVATION);
        arguments.addAll(List.of("luksAddKey", path));
        derive(arguments, accepted.line() + added.line()).orThrow();
        flush();
    }

    @Override
    public boolean remove(Passphrase passphrase) {
        // The slot that remains may come from a run that was killed before its flush.
        flush();
        boolean removed = succeedsWith(passphrase, "luksRemoveKey", path);
        if (removed) {
            flush();
        }
        return removed;
    }

    /** Returns false for a wrong passphrase. With the volume key in the kernel's keyring, a resize would need one. */
    public boolean open(String mapName, Passphrase passphrase) {
        return succeedsWith(passphrase, "open", "--allow-discards", "--disable-keyring", path, mapName);
    }

    /** Makes the mapping fill its disk. */
    public void resize(CryptMapping mapping) {
        mapping.keepingReadOnly(
                programs, () -> programs.check(command(List.of("resize", "--disable-keyring", mapping.mapName()))));
    }

    /** The mapping goes when its last user does. Unlike cryptsetup, dmsetup does not read the disk, which may be gone. */
    public static void close(Programs programs, CryptMapping mapping) {
        Result result = programs.run(withoutUdev(List.of("dmsetup", "remove", "--deferred", mapping.mapName()))
                .on(mapping.mapName()));
        if (result.status() != 0 && Files.exists(mapping.directory())) {
            result.orThrow();
        }
        try {
            // After a deferred removal, nobody else would delete it.
            Files.deleteIfExists(Path.of("/dev/mapper", mapping.mapName()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean succeedsWith(Passphrase passphrase, String... arguments) {
        Result result = derive(List.of(arguments), passphrase.line());
        if (result.status() == WRONG_PASSPHRASE) {
            return false;
        }
        result.orThrow();
        return true;
    }

    private Result derive(List<String> arguments, String input) {
        try {
            if (!DERIVATIONS.tryAcquire(TURN_TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
                throw Refusal.unavailable(
                        "other encrypted volumes have kept cryptsetup busy for " + TURN_TIMEOUT.toSeconds() + " s");
            }
        } catch (InterruptedException _) {
            throw Refusal.interrupted();
        }
        try {
            return programs.run(command(arguments).reading(input));
        } finally {
            DERIVATIONS.release();
        }
    }

    private void flush() {
        programs.check(Command.of("sync", path).on(path));
    }

    private Command command(List<String> arguments) {
        return withoutUdev(Stream.concat(Stream.of("cryptsetup", "--batch-mode"), arguments.stream())
                        .toList())
                .on(path);
    }

    /** The node's udev cannot signal into the container, so the program would wait for it for ever. */
    private static Command withoutUdev(List<String> arguments) {
        return Command.of(Stream.concat(Stream.of("env", "DM_DISABLE_UDEV=1"), arguments.stream())
                .toList());
    }
}
