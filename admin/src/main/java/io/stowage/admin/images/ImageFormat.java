package io.stowage.admin.images;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** What people have in place of a raw image. Imported as it is, it would give a volume that nothing can mount. */
enum ImageFormat {
    QCOW2("QFI\u00fb", 0, ""),
    VMDK("KDMV", 0, ""),
    VHDX("vhdxfile", 0, ""),
    VHD("conectix", 0, ""),
    VDI("\u007f\u0010\u00da\u00be", 64, ""),
    GZIP("\u001f\u008b\b", 0, "gzip -dc"),
    XZ("\u00fd7zXZ\0", 0, "xz -dc"),
    ZSTD("(\u00b5/\u00fd", 0, "zstd -dc"),
    BZIP2("1AY&SY", 4, "bzip2 -dc"),
    LZ4("\u0004\"M\u0018", 0, "lz4 -dc"),
    ZIP("PK\u0003\u0004", 0, "unzip -p"),
    TAR("ustar", 257, "tar -xOf");

    private final String signature;
    private final int position;
    private final String unpacker;

    ImageFormat(String signature, int position, String unpacker) {
        this.signature = signature;
        this.position = position;
        this.unpacker = unpacker;
    }

    static Optional<ImageFormat> of(byte[] firstBlock) {
        String head = new String(firstBlock, ISO_8859_1);
        return Arrays.stream(values())
                .filter(format -> head.startsWith(format.signature, format.position))
                .findFirst();
    }

    /** Completes "the image". */
    String advice() {
        return "is in the format " + name().toLowerCase(Locale.ROOT) + ", not raw; "
                + (unpacker.isEmpty()
                        ? "convert it with: qemu-img convert -O raw FILE disk.raw"
                        : "unpack it with: " + unpacker + " FILE | stowage volume import NAME - --size SIZE");
    }
}
