package io.stowage.agent.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.PercentEscaper;
import io.grpc.Status;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import java.net.URLDecoder;

/** The headers and trailers of gRPC over HTTP/2. */
final class GrpcHeaders {
    private static final String CONTENT_TYPE = "application/grpc";
    private static final String STATUS = "grpc-status";
    private static final String MESSAGE = "grpc-message";
    private static final PercentEscaper ESCAPER = new PercentEscaper("", false);

    private GrpcHeaders() {}

    static Http2Headers request(boolean tls, String authority, String method) {
        return new DefaultHttp2Headers()
                .method("POST")
                .scheme(tls ? "https" : "http")
                .authority(authority)
                .path("/" + method)
                .set("content-type", CONTENT_TYPE)
                .set("te", "trailers");
    }

    /** Like "package.Service/Method". Empty unless the request is gRPC's. */
    static String methodOf(Http2Headers request) {
        String path = String.valueOf(request.path());
        boolean grpc = String.valueOf(request.method()).equals("POST")
                && String.valueOf(request.get("content-type")).startsWith(CONTENT_TYPE);
        return grpc && path.startsWith("/") ? path.substring(1) : "";
    }

    static Http2Headers response() {
        return new DefaultHttp2Headers().status("200").set("content-type", CONTENT_TYPE);
    }

    /** A call that has had no response gets its headers and trailers in one. */
    static Http2Headers trailers(boolean responded, Status.Code code, String message) {
        return (responded ? new DefaultHttp2Headers() : response())
                .setInt(STATUS, code.value())
                .set(MESSAGE, ESCAPER.escape(message));
    }

    /** Why the server ended a call, for a log line. */
    static String reasonIn(Http2Headers trailers) {
        CharSequence message = trailers.get(MESSAGE);
        if (message == null || message.isEmpty()) {
            return "the stream ended: "
                    + Status.fromCodeValue(trailers.getInt(STATUS, -1)).getCode();
        }
        try {
            // Here a plus stands for itself.
            return URLDecoder.decode(message.toString().replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException _) {
            return message.toString();
        }
    }
}
