package io.stowage.operator.backup;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.crds.BackupPlace;
import io.stowage.protocol.v1.CopyPlace;
import io.stowage.resources.Event;
import io.stowage.resources.ResourceStore;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;

/** What the kinds of job share in talking to agents. */
final class CopyTexts {
    private static final int MESSAGE_CHARACTERS_MAX = 1000;

    private CopyTexts() {}

    static String shortened(String text) {
        return text.substring(0, Math.min(text.length(), MESSAGE_CHARACTERS_MAX));
    }

    static String now(InstantSource clock) {
        return clock.instant().truncatedTo(ChronoUnit.SECONDS).toString();
    }

    static CopyPlace toWire(BackupPlace written) {
        BackupPlace place = written.normalized();
        return CopyPlace.newBuilder()
                .setUrl(place.url())
                .setEndpoint(place.endpoint())
                .setRegion(place.region())
                .setSecretName(place.secretName())
                .setCredentialsFile(place.credentialsFile())
                .setKeySecretName(place.keySecretName())
                .setKeyFile(place.keyFile())
                .setBytesPerSecondMax(place.bytesPerSecondLimit())
                .build();
    }

    static void warnOfNew(ResourceStore store, HasMetadata about, String before, String problem, String reason) {
        if (!problem.isEmpty() && !problem.equals(before)) {
            store.publish(about, Event.warning(reason, problem));
        }
    }
}
