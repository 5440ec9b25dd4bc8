package io.stowage.agent;

import com.google.protobuf.ByteString;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.stowage.agent.transport.Channels;
import io.stowage.loop.NettyLoop;
import io.stowage.protocol.tls.Certificates;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.tls.Identities;
import io.stowage.protocol.v1.EnrollReply;
import io.stowage.protocol.v1.EnrollRequest;
import io.stowage.protocol.v1.EnrollmentGrpc;
import java.io.IOException;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gets the agent's certificate and renews it, on a thread of its own. The key never leaves memory. */
final class Enroller implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Enroller.class);
    private static final Duration FIRST_RETRY = Duration.ofMillis(500);
    private static final Duration RENEWAL_RETRY = Duration.ofSeconds(3);
    private static final Duration RELOAD = Duration.ofSeconds(30);
    private static final Duration TIMEOUT = Duration.ofSeconds(20);

    private final Credentials credentials = new Credentials();
    private final AgentConfig config;
    private final AgentConfig.Tls files;
    private final NettyLoop loop;
    private final Thread thread =
            Thread.ofPlatform().daemon().name("certificate").unstarted(this::run);
    private Runnable onFirstCertificate = () -> {};
    private @Nullable X509Certificate certificate;
    private byte[] authorities = {};
    private long renewAtNanos = System.nanoTime();
    private String lastProblem = "";

    Enroller(AgentConfig config, AgentConfig.Tls files, NettyLoop loop) {
        this.config = config;
        this.files = files;
        this.loop = loop;
    }

    /** Empty until the first enrollment. Each renewal updates them in place. */
    Credentials credentials() {
        return credentials;
    }

    /** The callback runs once, on the enroller's thread. */
    void start(Runnable whenEnrolled) {
        onFirstCertificate = whenEnrolled;
        thread.start();
    }

    private void run() {
        try {
            while (true) {
                Thread.sleep(step());
            }
        } catch (InterruptedException _) {
            LOG.debug("no longer renewing the certificate");
        }
    }

    /** Enrolls if that is due, and returns how long to sleep. */
    private Duration step() {
        try {
            reloadAuthorities();
            if (System.nanoTime() - renewAtNanos >= 0 || !validByThisClock()) {
                enroll();
            }
            lastProblem = "";
            return Duration.ofNanos(Math.clamp(renewAtNanos - System.nanoTime(), 0, RELOAD.toNanos()));
        } catch (IOException | GeneralSecurityException | RuntimeException e) {
            String problem =
                    e instanceof StatusRuntimeException call ? Channels.describe(call.getStatus()) : e.toString();
            if (!problem.equals(lastProblem)) {
                LOG.warn("no certificate from the gateway {}: {}", config.gateway(), problem);
            }
            lastProblem = problem;
            return certificate == null ? FIRST_RETRY : RENEWAL_RETRY;
        }
    }

    /** False after a clock has jumped. Waiting for the planned renewal would then shut this node out for hours. */
    private boolean validByThisClock() {
        Instant now = Instant.now();
        return certificate != null
                && !now.isBefore(certificate.getNotBefore().toInstant())
                && !now.isAfter(certificate.getNotAfter().toInstant());
    }

    /** Renews at once if the authorities have changed, since the one that signed our certificate may be gone. */
    private void reloadAuthorities() throws IOException, GeneralSecurityException {
        byte[] current = Files.readAllBytes(files.authorities());
        if (!Arrays.equals(current, authorities)) {
            credentials.trust(Certificates.parse(current));
            authorities = current;
            renewAtNanos = System.nanoTime();
        }
    }

    private void enroll() throws IOException, GeneralSecurityException {
        KeyPair keys = Certificates.newKeys();
        EnrollRequest request = EnrollRequest.newBuilder()
                .setNode(config.node())
                .setToken(Files.readString(files.token()).strip())
                .setPublicKey(ByteString.copyFrom(keys.getPublic().getEncoded()))
                .build();
        ManagedChannel channel = Channels.builder(config.gateway(), credentials.forAnonymousClient(), loop)
                .overrideAuthority(Identities.GATEWAY)
                .build();
        try {
            EnrollReply reply = EnrollmentGrpc.newBlockingStub(channel)
                    .withDeadlineAfter(TIMEOUT)
                    .enroll(request);
            X509Certificate issued =
                    Certificates.parse(reply.getCertificate().toByteArray()).getFirst();
            credentials.present(issued, keys.getPrivate());
            renewAtNanos = System.nanoTime()
                    + Duration.ofMillis(reply.getRenewAfterMillis()).toNanos();
            boolean first = certificate == null;
            certificate = issued;
            LOG.info("has a certificate until {}", issued.getNotAfter().toInstant());
            if (first) {
                onFirstCertificate.run();
            }
        } finally {
            channel.shutdownNow();
        }
    }

    @Override
    public void close() {
        thread.interrupt();
    }
}
