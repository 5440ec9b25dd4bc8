package io.stowage.protocol.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.grpc.Attributes;
import io.grpc.Grpc;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** Who a certificate belongs to. Each has one DNS name, which is never looked up. */
public final class Identities {
    public static final String GATEWAY = "gateway.stowage";

    private static final int DNS_NAME = 2;
    private static final Pattern LABEL = Pattern.compile("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?");

    private Identities() {}

    /**
     * The name in a node's certificate. A name that is not one DNS label may be too long for a suffix, so it is hashed.
     */
    public static String ofNode(String node) {
        return LABEL.matcher(node).matches()
                ? node + ".node.stowage"
                : Hashing.sha256().hashString(node, UTF_8).toString().substring(0, 48) + ".hashed.stowage";
    }

    /** The name in the certificate that the other end of a call has shown. */
    public static Optional<String> ofPeer(Attributes call) {
        return ofPeer(call.get(Grpc.TRANSPORT_ATTR_SSL_SESSION));
    }

    /** The same for a connection, whose session is null without TLS. */
    public static Optional<String> ofPeer(@Nullable SSLSession session) {
        try {
            Collection<List<?>> names = session == null
                    ? null
                    : ((X509Certificate) session.getPeerCertificates()[0]).getSubjectAlternativeNames();
            return names == null
                    ? Optional.empty()
                    : names.stream()
                            .filter(name -> name.get(0).equals(DNS_NAME))
                            .map(name -> String.valueOf(name.get(1)))
                            .findFirst();
        } catch (SSLPeerUnverifiedException | CertificateParsingException _) {
            return Optional.empty();
        }
    }
}
