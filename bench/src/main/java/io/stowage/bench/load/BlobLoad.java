package io.stowage.bench.load;

import io.stowage.admin.Progress;
import io.stowage.admin.UserError;
import io.stowage.bench.BlobShape;
import io.stowage.bench.initiator.Initiator;
import io.stowage.bench.initiator.Load;
import io.stowage.bench.initiator.Request;
import io.stowage.crds.Sizes;
import java.io.IOException;
import java.util.zip.CRC32C;

/**
 * Writes or reads the blobs of one shape, one after another, from the start of a LUN. A blob is flushed once all its
 * pieces are acknowledged, and only then does the next begin. The data is new each time, so data left by an earlier run
 * cannot pass the check.
 */
public final class BlobLoad {
    private final Initiator initiator;
    private final BlobShape shape;
    private final String label;
    private final Progress progress;
    private final int piecesPerBlob;
    private final int pieceBytes;
    private final int[] checksums;
    private final Filler filler = new Filler();
    private final CRC32C crc = new CRC32C();

    public BlobLoad(Initiator initiator, BlobShape shape, String label, Progress progress) {
        this.initiator = initiator;
        this.shape = shape;
        this.label = label;
        this.progress = progress;
        piecesPerBlob = shape.piecesPerBlob();
        pieceBytes = shape.pieceBytes();
        checksums = new int[shape.count() * piecesPerBlob];
        if (pieceBytes > initiator.transferBytesMax()) {
            throw new UserError("the blob suite sends requests of " + Sizes.approximate(pieceBytes)
                    + ", and this LUN takes at most " + Sizes.approximate(initiator.transferBytesMax()));
        }
    }

    /** Returns the seconds until the last blob was flushed. */
    public double write() throws IOException, InterruptedException {
        return time(new BlobPass(true));
    }

    /** Returns the seconds until the last blob was read and checked. */
    public double readBack() throws IOException, InterruptedException {
        var pass = new BlobPass(false);
        double seconds = time(pass);
        if (pass.wrongOffset >= 0) {
            throw new IOException("blob " + (pass.blobsDone + 1) + " of " + shape
                    + " read back different from what was written, in the " + pieceBytes + " bytes at "
                    + pass.wrongOffset);
        }
        return seconds;
    }

    private double time(BlobPass pass) throws IOException, InterruptedException {
        int relogins = initiator.relogins();
        long startNanos = System.nanoTime();
        initiator.run(pass, BlobShape.DEPTH, pieceBytes);
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        if (initiator.relogins() != relogins) {
            throw new IOException("the connection to the target was lost during the run");
        }
        return seconds;
    }

    private int checksum(Request request) {
        crc.reset();
        crc.update(request.data().slice(0, pieceBytes));
        return (int) crc.getValue();
    }

    private final class BlobPass implements Load {
        private final boolean writes;
        private final String activity;
        private int blobsDone;
        private int piecesIssued;
        private int piecesDone;
        private boolean flushing;
        private long wrongOffset = -1;

        BlobPass(boolean writes) {
            this.writes = writes;
            activity = label + (writes ? ": writing " : ": reading ") + shape + ", ";
        }

        @Override
        public boolean next(Request request) {
            if (blobsDone == shape.count() || flushing || wrongOffset >= 0) {
                return false;
            }
            if (piecesDone == blobEnd()) {
                request.flush();
                flushing = true;
                return true;
            }
            if (piecesIssued == blobEnd()) {
                return false;
            }
            long offset = (long) piecesIssued * pieceBytes;
            if (writes) {
                filler.prepare(request.data(), pieceBytes);
                checksums[piecesIssued] = checksum(request);
                request.write(offset, pieceBytes, false);
            } else {
                request.read(offset, pieceBytes);
            }
            piecesIssued++;
            return true;
        }

        @Override
        public void completed(Request request, long nowNanos) {
            if (flushing) {
                flushing = false;
                blobsDone++;
            } else if (!writes && checksum(request) != checksums[(int) (request.offset() / pieceBytes)]) {
                wrongOffset = request.offset();
            } else if (++piecesDone == blobEnd() && !writes) {
                blobsDone++;
            }
            progress.update(activity + 100L * piecesDone / checksums.length + "%");
        }

        private int blobEnd() {
            return (blobsDone + 1) * piecesPerBlob;
        }
    }
}
