package io.stowage.cli.command;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.NewVolumeSpecs;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeLookup;
import io.stowage.admin.images.ImageSink;
import io.stowage.admin.images.ImageSource;
import io.stowage.admin.images.ImportedClaim;
import io.stowage.bench.images.ImageOperations;
import io.stowage.bench.runner.Interruption;
import io.stowage.cli.option.SizeConverter;
import io.stowage.cli.output.TerminalProgress;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Sizes;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code stowage volume import} and {@code stowage volume export}. */
final class ImageCommands {
    private ImageCommands() {}

    abstract static class TransferCommand extends WaitingCommand {
        @Option(
                names = "--node",
                paramLabel = "NODE",
                description = "The node that the data passes through. Default: one with a replica.")
        String node = "";

        abstract void transfer(Cluster cluster, ImageOperations images) throws IOException, InterruptedException;

        @Override
        final void run() throws IOException {
            try (Cluster cluster = connect()) {
                Interruption.guard(err(), () -> {
                    transfer(cluster, new ImageOperations(cluster, waiter(), node, err()));
                    return 0;
                });
            } catch (InvalidPathException e) {
                throw new UserError(
                        ErrorKind.INVALID, "the locale cannot encode " + e.getInput() + "; set LC_ALL=C.UTF-8", e);
            } catch (IOException | RuntimeException e) {
                throw e;
            } catch (Exception e) {
                throw new UserError("interrupted", e);
            }
        }

        final void refuseTerminal(String file) {
            if (file.equals("-") && TerminalProgress.hasTerminal()) {
                throw usageError("- stands for a pipe, and this is a terminal");
            }
        }
    }

    @Command(name = "import", description = "Make a new volume from a raw image. Holes and zeros take no space.")
    static final class ImportVolumeCommand extends TransferCommand {
        @Parameters(index = "0", paramLabel = "NAME", description = "The name of the new volume.")
        String name = "";

        @Parameters(index = "1", paramLabel = "FILE", description = "A file, a device, or - for standard input.")
        String file = "";

        @Option(
                names = "--size",
                paramLabel = "SIZE",
                converter = SizeConverter.class,
                description = "The volume's size. Default: the image's. A pipe needs it.")
        @Nullable
        Long sizeBytes;

        @Option(
                names = "--raw",
                description = "Import the bytes as they are, even if they look like qcow2 or an archive.")
        boolean raw;

        @Mixin
        RestoreCommands.ClaimOptions claimOptions = new RestoreCommands.ClaimOptions();

        @Mixin
        SpecOptions options = new SpecOptions();

        @Override
        void transfer(Cluster cluster, ImageOperations images) throws IOException, InterruptedException {
            refuseTerminal(file);
            if (VolumeLookup.isClaim(name)) {
                throw usageError("an import makes a new volume: give it a name, and pass --claim " + name);
            }
            if (!claimOptions.given() && claimOptions.shapesClaim()) {
                throw usageError("--storage-class, --block and --read-write-many need --claim");
            }
            try (ImageSource source = ImageSource.open(file)) {
                if (!raw) {
                    source.requireRaw();
                }
                long volumeBytes = ImageOperations.sizeFor(source, sizeBytes);
                BlockVolumeSpec spec = options.applyTo(
                        UserError.checked(() -> new NewVolumeSpecs(cluster, waiter()).blank(volumeBytes)));
                Optional<ImportedClaim> claim = claimOptions.forImport(spec);
                claim.ifPresent(wanted -> wanted.check(cluster, name, source.firstBlock()));
                ImageOperations.Imported done = images.importImage(source, name, spec);
                out().println("volume " + name + " imported: " + done.imageBytes() + " bytes, with "
                        + Sizes.approximate(done.dataBytes()) + " of data");
                claim.ifPresent(wanted -> {
                    wanted.bind(cluster, name, source.firstBlock());
                    out().println("its claim is " + wanted.claim());
                });
            }
        }
    }

    @Command(name = "export", description = "Write a volume or a snapshot to a raw image. The volume may be in use.")
    static final class ExportVolumeCommand extends TransferCommand {
        @Parameters(index = "0", paramLabel = VolumeCompletion.LABEL, description = VolumeCompletion.DESCRIPTION)
        String name = "";

        @Parameters(
                index = "1",
                paramLabel = "FILE",
                description = "A file, which gets holes, a device, or - for standard output.")
        String file = "";

        @Option(names = "--snapshot", description = "The name is a snapshot's.")
        boolean snapshot;

        @Option(names = "--force", description = "Overwrite the file or the device.")
        boolean force;

        @Override
        void transfer(Cluster cluster, ImageOperations images) throws IOException, InterruptedException {
            refuseTerminal(file);
            String source = snapshot ? name : new VolumeLookup(cluster).nameOf(name);
            try (ImageSink sink = ImageSink.open(file, force)) {
                long sizeBytes = snapshot ? images.exportSnapshot(source, sink) : images.exportVolume(source, sink);
                // Standard output may be the image, also under a name such as /dev/stdout.
                err().println((snapshot ? "snapshot " : "volume ") + source + " exported: " + sizeBytes + " bytes");
            }
        }
    }
}
