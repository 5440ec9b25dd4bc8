package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.Objects;

/** Makes the volume of the same name from a backup. Instances from a store or a cache are shared: change a copy. */
@JsonIgnoreProperties(ignoreUnknown = true)
@Group(Names.GROUP)
@Version(Names.VERSION)
@Plural("backuprestores")
@JsonClassDescription(
        "Makes the BlockVolume of the same name from a backup, or keeps it as a standby that follows the newest.")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
@ValidationRule(
        value = "size(self.metadata.name) <= " + Names.VOLUME_LENGTH_MAX,
        message = "the name must have at most " + Names.VOLUME_LENGTH_MAX + " characters")
@AdditionalPrinterColumn(name = "Source", jsonPath = ".spec.volume")
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Data-Of", jsonPath = ".status.lastCopyOf", type = AdditionalPrinterColumn.Type.DATE)
@AdditionalPrinterColumn(name = "Message", jsonPath = ".status.message")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
public final class BackupRestore extends CustomResource<BackupRestoreSpec, BackupRestoreStatus> {
    private static final long serialVersionUID = 1;

    /** One to create. Throws an {@link IllegalArgumentException} if the name or the spec is invalid. */
    public static BackupRestore of(String name, BackupRestoreSpec spec) {
        BackupRestore made = new BackupRestore();
        made.setMetadata(new ObjectMetaBuilder().withName(name).build());
        made.setSpec(spec);
        made.validate();
        return made;
    }

    public void validate() {
        Names.checkVolume(name());
        getSpec().validate();
    }

    public String name() {
        return getMetadata().getName();
    }

    /** Never null, unlike {@link #getStatus}. */
    public BackupRestoreStatus status() {
        return Objects.requireNonNullElse(getStatus(), BackupRestoreStatus.NONE);
    }

    public BackupRestore with(BackupRestoreSpec spec, BackupRestoreStatus status) {
        BackupRestore copy = new BackupRestore();
        copy.setMetadata(new ObjectMetaBuilder(getMetadata()).build());
        copy.setSpec(spec);
        copy.setStatus(status);
        return copy;
    }
}
