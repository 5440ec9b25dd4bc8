package io.stowage.iscsi;

import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import java.util.List;
import java.util.Locale;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A session's operational parameters (RFC 7143, 13). They start at the standard's defaults. */
final class Parameters {
    static final String SEGMENT_KEY = "MaxRecvDataSegmentLength";
    static final String REJECT = "Reject";

    private static final int LENGTH_MIN = 512;
    private static final int LENGTH_MAX = (1 << 24) - 1;
    private static final int SECONDS_MAX = 3600;
    private static final int COUNT_MAX = 0xFFFF;

    private boolean headerDigest;
    private boolean dataDigest;
    private int sendSegmentBytes = 8192;
    private int burstBytes = 256 << 10;
    private int firstBurstBytes = 64 << 10;
    private boolean immediateData = true;

    boolean headerDigest() {
        return headerDigest;
    }

    boolean dataDigest() {
        return dataDigest;
    }

    int sendSegmentBytes() {
        return sendSegmentBytes;
    }

    int burstBytes() {
        return burstBytes;
    }

    int immediateBytesMax() {
        return immediateData ? firstBurstBytes : 0;
    }

    /** Negotiates one key, and returns the answer. Null for a declaration, which gets none. */
    @Nullable
    String answer(String key, String offer) throws ProtocolViolation {
        return switch (key) {
            case "HeaderDigest" -> {
                String digest = firstOf(offer, List.of("CRC32C", "None"));
                headerDigest = digest.equals("CRC32C");
                yield digest;
            }
            case "DataDigest" -> {
                String digest = firstOf(offer, List.of("CRC32C", "None"));
                dataDigest = digest.equals("CRC32C");
                yield digest;
            }
            case SEGMENT_KEY -> {
                Integer bytes = number(offer, LENGTH_MIN, LENGTH_MAX);
                if (bytes == null) {
                    throw new ProtocolViolation(SEGMENT_KEY + " is out of range");
                }
                sendSegmentBytes = bytes;
                yield null;
            }
            case "MaxBurstLength" -> length(offer, Limits.SEGMENT_BYTES, bytes -> burstBytes = bytes);
            case "FirstBurstLength" ->
                length(offer, Math.min(burstBytes, Limits.FIRST_BURST_BYTES), bytes -> firstBurstBytes = bytes);
            case "ImmediateData" -> {
                immediateData = !offer.equals("No");
                yield isBoolean(offer) ? offer : REJECT;
            }
            case "InitialR2T", "DataPDUInOrder", "DataSequenceInOrder" -> isBoolean(offer) ? "Yes" : REJECT;
            case "IFMarker", "OFMarker" -> "No";
            case "IFMarkInt", "OFMarkInt" -> REJECT;
            case "MaxConnections", "MaxOutstandingR2T" -> number(offer, 1, COUNT_MAX) == null ? REJECT : "1";
            case "ErrorRecoveryLevel" -> number(offer, 0, 2) == null ? REJECT : "0";
            case "DefaultTime2Retain" -> number(offer, 0, SECONDS_MAX) == null ? REJECT : "0";
            case "DefaultTime2Wait" -> number(offer, 0, SECONDS_MAX) == null ? REJECT : offer;
            case "iSCSIProtocolLevel" -> number(offer, 0, 31) == null ? REJECT : offer.equals("0") ? "0" : "1";
            case "TaskReporting" -> firstOf(offer, List.of("RFC3720"));
            case "InitiatorAlias" -> null;
            default -> "NotUnderstood";
        };
    }

    /** The initiator's first choice that we support. */
    static String firstOf(String offers, List<String> supported) {
        return Splitter.on(',')
                .splitToStream(offers)
                .filter(supported::contains)
                .findFirst()
                .orElse(REJECT);
    }

    private static String length(String offer, int ours, IntConsumer keep) {
        Integer theirs = number(offer, LENGTH_MIN, LENGTH_MAX);
        if (theirs == null) {
            return REJECT;
        }
        keep.accept(Math.min(theirs, ours));
        return Integer.toString(Math.min(theirs, ours));
    }

    private static boolean isBoolean(String offer) {
        return offer.equals("Yes") || offer.equals("No");
    }

    static @Nullable Integer number(String text, int min, int max) {
        boolean hex = text.toLowerCase(Locale.ROOT).startsWith("0x");
        Integer number = hex ? Ints.tryParse(text.substring(2), 16) : Ints.tryParse(text);
        return number == null || number < min || number > max ? null : number;
    }
}
