package io.stowage.operator.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.stowage.protocol.tls.Certificates;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A certificate authority with its key. */
public record Authority(X509Certificate certificate, PrivateKey key) {
    private static final Duration LIFETIME = Duration.ofDays(3650);
    private static final Duration SKEW = Duration.ofHours(1);

    private static final SecureRandom RANDOM = new SecureRandom();

    public static Authority create(Instant now) throws GeneralSecurityException, IOException {
        KeyPair keys = Certificates.newKeys();
        X500Principal name = new X500Principal("CN=Stowage authority " + Long.toHexString(RANDOM.nextLong()));
        X509v3CertificateBuilder draft = draft(name, name, keys.getPublic(), now.minus(SKEW), now.plus(LIFETIME))
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign));
        return new Authority(sign(draft, keys.getPrivate()), keys.getPrivate());
    }

    /** Takes the PEM forms that cert-manager and openssl write. Only the first certificate counts. */
    public static Authority parse(String certificatePem, String keyPem) throws GeneralSecurityException, IOException {
        X509Certificate certificate =
                Certificates.parse(certificatePem.getBytes(US_ASCII)).getFirst();
        if (certificate.getBasicConstraints() < 0) {
            throw new GeneralSecurityException("the certificate is not that of an authority");
        }
        try (PEMParser parser = new PEMParser(new StringReader(keyPem))) {
            for (Object item = parser.readObject(); item != null; item = parser.readObject()) {
                Object key = item instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : item;
                if (key instanceof PrivateKeyInfo info) {
                    return new Authority(certificate, new JcaPEMKeyConverter().getPrivateKey(info));
                }
            }
        }
        throw new GeneralSecurityException("there is no unencrypted private key");
    }

    /** A certificate for both ends of a connection. It begins in 1970, so that no clock finds it not yet valid. */
    public X509Certificate issue(String identity, PublicKey subjectKey, Instant now, Duration lifetime)
            throws GeneralSecurityException, IOException {
        KeyPurposeId[] purposes = {KeyPurposeId.id_kp_serverAuth, KeyPurposeId.id_kp_clientAuth};
        GeneralNames names = new GeneralNames(new GeneralName(GeneralName.dNSName, identity));
        X509v3CertificateBuilder draft = draft(
                        certificate.getSubjectX500Principal(),
                        new X500Principal("O=Stowage"),
                        subjectKey,
                        Instant.EPOCH,
                        now.plus(lifetime))
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
                .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
                .addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(purposes))
                .addExtension(Extension.subjectAlternativeName, false, names);
        return sign(draft, key);
    }

    private static X509v3CertificateBuilder draft(
            X500Principal issuer, X500Principal subject, PublicKey key, Instant from, Instant until) {
        return new JcaX509v3CertificateBuilder(
                issuer, new BigInteger(127, RANDOM), Date.from(from), Date.from(until), subject, key);
    }

    private static X509Certificate sign(X509v3CertificateBuilder draft, PrivateKey key)
            throws GeneralSecurityException {
        String algorithm = switch (key.getAlgorithm()) {
            case "EC", "ECDSA" -> "SHA256withECDSA";
            case "RSA" -> "SHA256withRSA";
            default -> throw new GeneralSecurityException("the authority's key must be ECDSA or RSA");
        };
        try {
            return new JcaX509CertificateConverter()
                    .getCertificate(draft.build(new JcaContentSignerBuilder(algorithm).build(key)));
        } catch (OperatorCreationException e) {
            throw new GeneralSecurityException(e);
        }
    }

    /** Whether two thirds of the authority's lifetime are over. */
    public boolean isOld(Instant now) {
        Instant end = certificate.getNotAfter().toInstant();
        return now.isAfter(end.minus(
                Duration.between(certificate.getNotBefore().toInstant(), end).dividedBy(3)));
    }

    public String keyPem() throws IOException {
        return pem(List.of(new JcaPKCS8Generator(key, null)));
    }

    public static String pem(List<?> items) throws IOException {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
            for (Object item : items) {
                writer.writeObject(item);
            }
        }
        return text.toString();
    }

    @Override
    public String toString() {
        return certificate.getSubjectX500Principal().getName();
    }
}
