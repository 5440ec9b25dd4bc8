package io.stowage.cli;

import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.text.Json;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Applies {@code --kubeconfig} and {@code --context} to the whole process, so that no Kubernetes client in it can reach
 * another cluster.
 */
final class Kubeconfig {
    private Kubeconfig() {}

    static void select(@Nullable Path file, @Nullable String context) throws IOException {
        if (file != null) {
            if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
                throw new UserError(ErrorKind.INVALID, "--kubeconfig: cannot read the file " + file);
            }
            if (file.toString().contains(File.pathSeparator)) {
                throw new UserError(ErrorKind.INVALID, "--kubeconfig takes one file, without a colon in its path");
            }
            System.setProperty(Config.KUBERNETES_KUBECONFIG_FILE, file.toString());
        }
        if (context != null) {
            requireKnown(context);
            // Kubeconfigs are merged, and the first that names a current context wins. So put a file that names only
            // the context in front.
            Path choice = Files.createTempFile("stowage-context", ".json");
            choice.toFile().deleteOnExit();
            Files.writeString(
                    choice, Json.pretty(Map.of("apiVersion", "v1", "kind", "Config", "current-context", context)));
            System.setProperty(
                    Config.KUBERNETES_KUBECONFIG_FILE,
                    choice + File.pathSeparator + String.join(File.pathSeparator, Config.getKubeconfigFilenames()));
        }
    }

    private static void requireKnown(String context) {
        List<String> known;
        try {
            known = Config.autoConfigure(context).getContexts().stream()
                    .map(NamedContext::getName)
                    .toList();
        } catch (RuntimeException e) {
            throw new UserError("cannot use the kubeconfig: " + UserError.describe(e), e);
        }
        if (!known.contains(context)) {
            throw new UserError(
                    ErrorKind.NOT_FOUND,
                    "the kubeconfig has no context '" + context + "'"
                            + (known.isEmpty() ? "" : ", only " + String.join(", ", known)));
        }
    }
}
