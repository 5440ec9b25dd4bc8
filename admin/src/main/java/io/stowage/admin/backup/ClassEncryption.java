package io.stowage.admin.backup;

import io.fabric8.kubernetes.api.model.CSIPersistentVolumeSourceBuilder;
import io.fabric8.kubernetes.api.model.SecretReference;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.crds.Names;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a StorageClass says about encryption, for one claim. It reads the class as the provisioner would.
 *
 * @param claim namespace/name
 * @param annotations those of the claim, if it exists
 */
public record ClassEncryption(StorageClass settings, String volume, String claim, Map<String, String> annotations) {
    private static final String PREFIX = "csi.storage.k8s.io/";
    private static final String STAGE = "node-stage-secret";
    private static final Pattern TOKEN = Pattern.compile("\\$\\{([^}]*)}");

    boolean encrypted() {
        return encrypts(settings);
    }

    /** Under any of the names that the CSI controller takes. */
    public static boolean encrypts(StorageClass settings) {
        return settings.getParameters().entrySet().stream()
                .map(parameter ->
                        (parameter.getKey() + "=" + parameter.getValue().strip()).toLowerCase(Locale.ROOT))
                .anyMatch(
                        pair -> pair.matches("(.*/)?((encrypted|encryption|secure)=(true|yes|1)|layerlist=.*luks.*)"));
    }

    /** Refuses a class that cannot open the backup's data. */
    void requireFits(boolean encryptedBackup) {
        if (encrypted() != encryptedBackup) {
            throw new UserError(
                    ErrorKind.INVALID,
                    "the StorageClass " + settings.getMetadata().getName()
                            + (encryptedBackup
                                    ? " is not encrypted, but the backup's volume was"
                                    : " is encrypted, but the backup's volume was not")
                            + ". The volume is restored; finish with: stowage backup promote " + volume + " --claim "
                            + claim + " --storage-class CLASS");
        }
    }

    /** Refuses an encrypted class whose Secrets cannot be named. */
    CSIPersistentVolumeSourceBuilder addSecrets(CSIPersistentVolumeSourceBuilder source) {
        if (!encrypted()) {
            return source;
        }
        return source.addToVolumeAttributes("encrypted", "true")
                .withNodeStageSecretRef(secret(STAGE).orElseThrow(() -> refusal("has no " + PREFIX + STAGE + "-name")))
                .withNodePublishSecretRef(secret("node-publish-secret").orElse(null))
                .withNodeExpandSecretRef(secret("node-expand-secret").orElse(null));
    }

    private Optional<SecretReference> secret(String kind) {
        return reference(kind).or(() -> reference("secret"));
    }

    private Optional<SecretReference> reference(String kind) {
        String name = settings.getParameters().get(PREFIX + kind + "-name");
        String namespace = settings.getParameters().get(PREFIX + kind + "-namespace");
        if (name == null && namespace == null) {
            return Optional.empty();
        }
        if (name == null || namespace == null) {
            throw refusal("needs both " + PREFIX + kind + "-name and -namespace");
        }
        String[] parts = claim.split("/", 2);
        // A claim's owner chooses its name and annotations, so these must not choose the namespace.
        Map<String, String> forNamespace = Map.of("pv.name", volume, "pvc.namespace", parts[0]);
        Map<String, String> forName = new HashMap<>(forNamespace);
        forName.put("pvc.name", parts[1]);
        annotations.forEach((key, value) -> forName.put("pvc.annotations['" + key + "']", value));
        return Optional.of(new SecretReference(resolve(name, forName), resolve(namespace, forNamespace)));
    }

    private String resolve(String template, Map<String, String> values) {
        String resolved = TOKEN.matcher(template).replaceAll(token -> {
            String value = values.get(token.group(1));
            if (value == null) {
                throw refusal("names its Secret by " + token.group() + ", which the claim " + claim + " does not give");
            }
            return Matcher.quoteReplacement(value);
        });
        if (!Names.validForResource(resolved)) {
            throw refusal("names its Secret by '" + resolved + "', which is not a valid name");
        }
        return resolved;
    }

    private UserError refusal(String why) {
        return new UserError(
                ErrorKind.INVALID,
                "the StorageClass " + settings.getMetadata().getName() + " " + why
                        + "; name another with --storage-class");
    }
}
