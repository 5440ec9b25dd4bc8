package io.stowage.admin.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.CSIPersistentVolumeSource;
import io.fabric8.kubernetes.api.model.CSIPersistentVolumeSourceBuilder;
import io.fabric8.kubernetes.api.model.SecretReference;
import io.fabric8.kubernetes.api.model.storage.StorageClassBuilder;
import io.stowage.admin.UserError;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClassEncryptionTest {
    /** In the pairs, @ stands for the prefix of CSI's parameters. */
    private static ClassEncryption of(String pairs) {
        var settings =
                new StorageClassBuilder().withNewMetadata().withName("safe").endMetadata();
        for (String pair : pairs.replace("@", "csi.storage.k8s.io/").split(" ", -1)) {
            settings.addToParameters(pair.split("=", 2)[0], pair.split("=", 2)[1]);
        }
        return new ClassEncryption(settings.build(), "again", "shop/orders", Map.of("a/key", "chosen"));
    }

    private static CSIPersistentVolumeSource source(String pairs) {
        return of(pairs).addSecrets(new CSIPersistentVolumeSourceBuilder()).build();
    }

    @Test
    void resolvesTheTemplatesOfEachSecret() {
        var source = source(
                "encrypted=true @node-stage-secret-name=${pvc.name}-${pv.name} @node-stage-secret-namespace=${pvc.namespace}"
                        + " @node-expand-secret-name=${pvc.annotations['a/key']} @node-expand-secret-namespace=keys");

        assertThat(source.getNodeStageSecretRef()).isEqualTo(new SecretReference("orders-again", "shop"));
        assertThat(source.getNodeExpandSecretRef()).isEqualTo(new SecretReference("chosen", "keys"));
        assertThat(source.getNodePublishSecretRef()).isNull();
        assertThat(source.getVolumeAttributes()).isEqualTo(Map.of("encrypted", "true"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            replicas=1 | has no csi.storage.k8s.io/node-stage-secret-name
            @node-stage-secret-name=a | needs both
            @node-stage-secret-name=a @node-stage-secret-namespace=${pvc.name} | ${pvc.name}
            @node-stage-secret-name=${pvc.annotations['b']} @node-stage-secret-namespace=a | does not give
            @node-stage-secret-name=A_B @node-stage-secret-namespace=a | not a valid name
            """)
    void refusesAClassThatNamesNoSecret(String pairs, String why) {
        assertThatThrownBy(() -> source("encrypted=true " + pairs))
                .isInstanceOf(UserError.class)
                .hasMessageContaining(why);
    }

    @Test
    void theClassMustFitTheBackup() {
        of("linstor.csi.linbit.com/layerList=drbd,LUKS").requireFits(true);
        of("encrypted=false").requireFits(false);

        assertThatThrownBy(() -> of("secure=True").requireFits(false)).hasMessageContaining("safe is encrypted");
        assertThatThrownBy(() -> of("replicas=1").requireFits(true)).hasMessageContaining("safe is not encrypted");
    }
}
