package io.stowage.bench.images;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.Progress;
import io.stowage.admin.UserError;
import io.stowage.admin.images.ImageSource;
import io.stowage.bench.initiator.Load;
import io.stowage.bench.initiator.Request;
import io.stowage.crds.Sizes;
import java.io.IOException;

/** Writes an image's data to a new volume, which reads as zeros elsewhere. */
final class ImportLoad implements Load {
    private final ImageSource source;
    private final long capacityBytes;
    private final Progress progress;
    private long writtenBytes;

    ImportLoad(ImageSource source, long capacityBytes, Progress progress) {
        this.source = source;
        this.capacityBytes = capacityBytes;
        this.progress = progress;
    }

    @Override
    public boolean next(Request request) {
        while (source.hasMore()) {
            ImageSource.Piece piece = read();
            int length = piece.data().remaining();
            if (length > 0) {
                request.data().put(0, piece.data(), 0, length);
                request.write(piece.offset(), length, false);
                return true;
            }
        }
        return false;
    }

    private ImageSource.Piece read() {
        long before = source.position();
        try {
            ImageSource.Piece piece = source.next(LunAccess.REQUEST_BYTES);
            if (source.position() > capacityBytes) {
                throw new UserError(
                        ErrorKind.INVALID,
                        source.name() + " has more than " + Sizes.format(capacityBytes) + "; pass a larger --size");
            }
            if (source.position() != before) {
                progress.update("Importing: " + Sizes.approximate(source.position()) + " of "
                        + Sizes.approximate(capacityBytes));
            }
            return piece;
        } catch (IOException e) {
            throw new UserError("cannot read " + source.name() + ": " + UserError.describe(e), e);
        }
    }

    @Override
    public void completed(Request request, long nowNanos) {
        writtenBytes += request.length();
    }

    long writtenBytes() {
        return writtenBytes;
    }
}
