package io.stowage.iscsi;

import static io.stowage.iscsi.ProtocolViolation.rejectIf;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.io.ByteArrayOutputStream;
import java.util.LinkedHashMap;
import java.util.Map;

/** Pairs of key and value (RFC 7143, 6.1), gathered over several PDUs or for sending. */
final class TextPairs {
    private static final int KEY_CHARS_MAX = 63;

    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    void append(ByteBuf data) throws ProtocolViolation {
        rejectIf(bytes.size() + data.readableBytes() > Limits.TEXT_BYTES, "the text is too long");
        bytes.writeBytes(ByteBufUtil.getBytes(data));
    }

    void add(String key, Object value) {
        bytes.writeBytes((key + "=" + value + "\0").getBytes(UTF_8));
    }

    byte[] takeBytes() {
        byte[] all = bytes.toByteArray();
        bytes.reset();
        return all;
    }

    Map<String, String> takePairs() throws ProtocolViolation {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (String pair : Splitter.on('\0').omitEmptyStrings().split(new String(takeBytes(), UTF_8))) {
            int equals = pair.indexOf('=');
            rejectIf(equals < 1 || equals > KEY_CHARS_MAX, "the text is not key=value");
            rejectIf(pairs.put(pair.substring(0, equals), pair.substring(equals + 1)) != null, "a key came twice");
        }
        return pairs;
    }
}
