package io.stowage.operator.tls;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.protocol.tls.Certificates;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Test;

class AuthorityTest {
    private static final Duration YEAR = Duration.ofDays(365);

    @Test
    void aPeerWhoseClockIsBehindAcceptsACertificate() {
        assertThatNoException().isThrownBy(() -> checkIssuedAt(Instant.now().plus(YEAR)));
    }

    @Test
    void anExpiredCertificateIsRefused() {
        assertThatThrownBy(() -> checkIssuedAt(Instant.now().minus(YEAR))).isInstanceOf(CertificateException.class);
    }

    private static void checkIssuedAt(Instant time) throws Exception {
        Authority authority = Authority.create(time);
        X509Certificate issued =
                authority.issue("node-1.node.stowage", Certificates.newKeys().getPublic(), time, Duration.ofDays(1));
        KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
        trusted.load(null, null);
        trusted.setCertificateEntry("authority", authority.certificate());
        TrustManagerFactory peer = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        peer.init(trusted);
        ((X509TrustManager) peer.getTrustManagers()[0]).checkClientTrusted(new X509Certificate[] {issued}, "EC");
    }
}
