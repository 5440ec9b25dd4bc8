package io.stowage.protocol.tls;

import io.grpc.ChannelCredentials;
import io.grpc.ServerCredentials;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.TlsServerCredentials.ClientAuth;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.util.AdvancedTlsX509KeyManager;
import io.grpc.util.AdvancedTlsX509TrustManager;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** A process's certificate and the authorities that it trusts. Both can change; connections that are open go on. */
public final class Credentials {
    private final AdvancedTlsX509KeyManager own = new AdvancedTlsX509KeyManager();
    private final AdvancedTlsX509TrustManager trusted;

    private volatile @Nullable Term term;

    /** From when this process has had its certificate, and when that ends. */
    public record Term(Instant from, Instant until) {}

    public Credentials() {
        try {
            trusted = AdvancedTlsX509TrustManager.newBuilder().build();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    public void present(X509Certificate certificate, PrivateKey key) {
        own.updateIdentityCredentials(new X509Certificate[] {certificate}, key);
        term = new Term(Instant.now(), certificate.getNotAfter().toInstant());
    }

    /** Empty before the first certificate. */
    public Optional<Term> term() {
        return Optional.ofNullable(term);
    }

    public void trust(List<X509Certificate> authorities) throws IOException, GeneralSecurityException {
        trusted.updateTrustCredentials(authorities.toArray(X509Certificate[]::new));
    }

    /** The channel's authority must be the identity that the server should have. */
    public ChannelCredentials forClient() {
        return TlsChannelCredentials.newBuilder()
                .keyManager(own)
                .trustManager(trusted)
                .build();
    }

    /** For enrolling, which must work with an expired certificate too. */
    public ChannelCredentials forAnonymousClient() {
        return TlsChannelCredentials.newBuilder().trustManager(trusted).build();
    }

    /** As {@link #forClient}, for a Netty channel. The peer's host must be the identity that it should have. */
    public SslContext newClientContext() throws SSLException {
        return GrpcSslContexts.forClient()
                .keyManager(own)
                .trustManager(trusted)
                .endpointIdentificationAlgorithm("HTTPS")
                .build();
    }

    /** For a Netty channel, whose clients must show a certificate. */
    public SslContext newServerContext() throws SSLException {
        return GrpcSslContexts.configure(SslContextBuilder.forServer(own))
                .trustManager(trusted)
                .clientAuth(io.netty.handler.ssl.ClientAuth.REQUIRE)
                .build();
    }

    public ServerCredentials forServer(ClientAuth clients) {
        return TlsServerCredentials.newBuilder()
                .keyManager(own)
                .trustManager(trusted)
                .clientAuth(clients)
                .build();
    }
}
