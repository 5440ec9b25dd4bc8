package io.stowage.admin.migration;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.stowage.admin.UserError;
import io.stowage.crds.BackupMarks;

/** A claim's namespace and name. */
public record QualifiedClaim(String namespace, String name) {
    public static QualifiedClaim parse(String text) {
        UserError.check(() -> BackupMarks.checkClaim(text));
        int slash = text.indexOf('/');
        return new QualifiedClaim(text.substring(0, slash), text.substring(slash + 1));
    }

    static QualifiedClaim of(PersistentVolumeClaim claim) {
        return new QualifiedClaim(
                claim.getMetadata().getNamespace(), claim.getMetadata().getName());
    }

    /** Stands for the claim in a label, where its name may not fit. */
    String digest() {
        return Hashing.sha256().hashString(toString(), UTF_8).toString().substring(0, 32);
    }

    /** A reference without a UID, which reserves a volume for any claim of this name. */
    ObjectReference reservation() {
        return new ObjectReferenceBuilder()
                .withApiVersion("v1")
                .withKind("PersistentVolumeClaim")
                .withNamespace(namespace)
                .withName(name)
                .build();
    }

    boolean isNamedBy(PersistentVolume volume) {
        ObjectReference holder = volume.getSpec().getClaimRef();
        return holder != null && namespace.equals(holder.getNamespace()) && name.equals(holder.getName());
    }

    @Override
    public String toString() {
        return namespace + "/" + name;
    }
}
