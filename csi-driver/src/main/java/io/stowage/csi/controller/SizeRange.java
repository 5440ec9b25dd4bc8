package io.stowage.csi.controller;

import io.grpc.Status;
import io.stowage.crds.Encryption;
import io.stowage.crds.Sizes;
import io.stowage.csi.Refusal;
import io.stowage.csi.v1.CapacityRange;

/** The sizes that a caller accepts. Like all sizes in CSI, they leave out an encrypted volume's header. */
record SizeRange(long requiredBytes, long limitBytes) {
    static SizeRange of(CapacityRange range) {
        if (range.getRequiredBytes() < 0 || range.getLimitBytes() < 0) {
            throw Refusal.invalid("a capacity cannot be negative");
        }
        if (range.getRequiredBytes() > Sizes.VOLUME_BYTES_MAX) {
            throw new Refusal(Status.Code.OUT_OF_RANGE, "a volume has at most " + Sizes.format(Sizes.VOLUME_BYTES_MAX));
        }
        return new SizeRange(
                range.getRequiredBytes(), range.getLimitBytes() == 0 ? Long.MAX_VALUE : range.getLimitBytes());
    }

    boolean admits(long sizeBytes) {
        return sizeBytes >= requiredBytes && sizeBytes <= limitBytes;
    }

    /** The size, with any header, of a volume whose user cannot have less than {@code sizeBytesMin}. */
    long sizeBytes(long defaultBytes, long sizeBytesMin, boolean encrypted) {
        long wanted =
                requiredBytes > 0 ? requiredBytes : Math.min(defaultBytes, limitBytes - limitBytes % Sizes.BLOCK_BYTES);
        long bytes = Sizes.volumeBytes(Math.max(wanted, sizeBytesMin));
        if (bytes > limitBytes) {
            throw new Refusal(
                    Status.Code.OUT_OF_RANGE,
                    "this volume needs " + Sizes.format(bytes) + ", but its limit is " + Sizes.format(limitBytes));
        }
        long withHeader = bytes + Encryption.headerBytes(encrypted);
        if (withHeader > Sizes.VOLUME_BYTES_MAX) {
            throw new Refusal(
                    Status.Code.OUT_OF_RANGE,
                    "an encrypted volume has at most " + Sizes.format(Sizes.VOLUME_BYTES_MAX) + " less its header of "
                            + Sizes.format(Encryption.HEADER_BYTES));
        }
        return withHeader;
    }
}
