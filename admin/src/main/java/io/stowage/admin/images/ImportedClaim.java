package io.stowage.admin.images;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.backup.RestoredClaims;
import io.stowage.crds.Encryption;
import io.stowage.protocol.DiskContent;
import java.nio.charset.StandardCharsets;
import java.util.Locale;

/** The claim that an imported volume is to get. */
public record ImportedClaim(String claim, String storageClass, boolean block, boolean readWriteMany) {
    /** Refuses, before the data is copied, what {@link #bind} would refuse after it. */
    public void check(Cluster cluster, String volume, byte[] firstBlock) {
        RestoredClaims claims = new RestoredClaims(cluster);
        claims.requireFree(claim, volume, storageClass);
        if (claims.encrypts(storageClass)
                && !new String(firstBlock, StandardCharsets.ISO_8859_1).startsWith("LUKS\u00ba\u00be")) {
            throw new UserError(
                    ErrorKind.INVALID,
                    "the StorageClass " + storageClass + " is encrypted, and the image is not. Import it into a plain"
                            + " class; 'stowage migrate' can then encrypt it");
        }
        if (readWriteMany && !block && filesystemIn(firstBlock).equals("xfs")) {
            throw new UserError(ErrorKind.INVALID, "the image holds xfs, and --read-write-many needs ext4");
        }
    }

    public void bind(Cluster cluster, String volume, byte[] firstBlock) {
        RestoredClaims claims = new RestoredClaims(cluster);
        String filesystem = claims.encrypts(storageClass) ? Encryption.FILESYSTEM : filesystemIn(firstBlock);
        claims.bind(claim, volume, filesystem, storageClass, block, readWriteMany);
    }

    private static String filesystemIn(byte[] firstBlock) {
        return DiskContent.filesystemIn(firstBlock)
                .map(found -> found.name().toLowerCase(Locale.ROOT))
                .orElse("");
    }
}
