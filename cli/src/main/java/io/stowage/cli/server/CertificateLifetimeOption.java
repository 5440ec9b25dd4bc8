package io.stowage.cli.server;

import io.stowage.admin.UserError;
import io.stowage.crds.Durations;
import io.stowage.operator.tls.Issuer;
import java.time.Duration;
import picocli.CommandLine.Option;

/** The {@code --certificate-lifetime} option, which the operator and the local control plane share. */
public final class CertificateLifetimeOption {
    private static final String NAME = "--certificate-lifetime";

    @Option(
            names = NAME,
            paramLabel = "TIME",
            defaultValue = "${env:STOWAGE_CERTIFICATE_LIFETIME:-7d}",
            description = "Certificates are renewed after a third of it. Default: ${DEFAULT-VALUE}.")
    String text = "";

    public Duration get() {
        return UserError.checked(() -> {
            Durations.check(NAME, text);
            return Durations.parse(text, Duration.ZERO)
                    .filter(lifetime -> lifetime.compareTo(Issuer.LIFETIME_MIN) >= 0)
                    .orElseThrow(() -> new IllegalArgumentException(
                            NAME + " must be a time of at least " + Issuer.LIFETIME_MIN.toSeconds() + "s"));
        });
    }
}
