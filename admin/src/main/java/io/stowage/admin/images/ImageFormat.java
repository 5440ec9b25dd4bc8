package io.stowage.admin.images;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.List;
import java.util.Optional;

/** What people have in place of a raw image. Imported as it is, it would give a volume that nothing can mount. */
record ImageFormat(String name, String signature, int position, String remedy) {
    private static final String CONVERT = "convert it with: qemu-img convert -O raw FILE disk.raw";
    /** Through a pipe, an archive's other files would become a part of the image. */
    private static final String EXTRACT = "extract it, and import the disk that is in it";

    private static final List<ImageFormat> KNOWN = List.of(
            new ImageFormat("qcow2", "QFI\u00fb", 0, CONVERT),
            new ImageFormat("vmdk", "KDMV", 0, CONVERT),
            new ImageFormat("vmdk", "# Disk DescriptorFile", 0, CONVERT),
            new ImageFormat("vhdx", "vhdxfile", 0, CONVERT),
            new ImageFormat("vhd", "conectix", 0, CONVERT),
            new ImageFormat("vdi", "\u007f\u0010\u00da\u00be", 64, CONVERT),
            new ImageFormat("gzip", "\u001f\u008b\b", 0, unpackWith("gzip")),
            new ImageFormat("xz", "\u00fd7zXZ\0", 0, unpackWith("xz")),
            new ImageFormat("zstd", "(\u00b5/\u00fd", 0, unpackWith("zstd")),
            new ImageFormat("bzip2", "1AY&SY", 4, unpackWith("bzip2")),
            new ImageFormat("lz4", "\u0004\"M\u0018", 0, unpackWith("lz4")),
            new ImageFormat("zip", "PK\u0003\u0004", 0, EXTRACT),
            new ImageFormat("7z", "7z\u00bc\u00af'\u001c", 0, EXTRACT),
            new ImageFormat("tar", "ustar", 257, EXTRACT));

    static Optional<ImageFormat> of(byte[] firstBlock) {
        String head = new String(firstBlock, ISO_8859_1);
        return KNOWN.stream()
                .filter(format -> head.startsWith(format.signature, format.position))
                .findFirst();
    }

    /** Completes "the image". */
    String advice() {
        return "is in the format " + name + ", not raw; " + remedy;
    }

    private static String unpackWith(String program) {
        return "unpack it with: " + program + " -dc FILE | stowage volume import NAME - --size SIZE";
    }
}
