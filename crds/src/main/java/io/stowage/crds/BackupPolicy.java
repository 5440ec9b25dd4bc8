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

/**
 * Scheduled snapshots and backups. Deleting it keeps both. Instances from a store or a cache are shared: change a copy.
 */
@JsonIgnoreProperties(ignoreUnknown = true)
@Group(Names.GROUP)
@Version(Names.VERSION)
@Plural("backuppolicies")
@JsonClassDescription("Takes snapshots of volumes on a schedule, and copies them to a bucket or a folder.")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
@ValidationRule(
        value = "size(self.metadata.name) <= " + BackupPolicy.NAME_LENGTH_MAX,
        message = "the name must have at most " + BackupPolicy.NAME_LENGTH_MAX + " characters")
@AdditionalPrinterColumn(name = "Schedule", jsonPath = ".spec.schedule")
@AdditionalPrinterColumn(name = "Volumes", jsonPath = ".status.selected", type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "Destination", jsonPath = ".spec.destination.url")
@AdditionalPrinterColumn(name = "Last-Copy", jsonPath = ".status.lastCopyAt", type = AdditionalPrinterColumn.Type.DATE)
@AdditionalPrinterColumn(name = "Message", jsonPath = ".status.message")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
public final class BackupPolicy extends CustomResource<BackupPolicySpec, BackupPolicyStatus> {
    private static final long serialVersionUID = 1;
    /** The name is a label on its snapshots. */
    static final int NAME_LENGTH_MAX = 63;

    /** One to create. Throws an {@link IllegalArgumentException} if the name or the spec is invalid. */
    public static BackupPolicy of(String name, BackupPolicySpec spec) {
        BackupPolicy made = new BackupPolicy();
        made.setMetadata(new ObjectMetaBuilder().withName(name).build());
        made.setSpec(spec);
        made.validate();
        return made;
    }

    public void validate() {
        if (!Names.validForResource(name()) || name().length() > NAME_LENGTH_MAX) {
            throw new IllegalArgumentException("'" + name() + "' is not a valid policy name: use at most "
                    + NAME_LENGTH_MAX + " lower-case letters, digits, '-' and '.', with a letter or digit at each end");
        }
        getSpec().validate();
    }

    public String name() {
        return getMetadata().getName();
    }

    /** Never null, unlike {@link #getStatus}. */
    public BackupPolicyStatus status() {
        return Objects.requireNonNullElse(getStatus(), BackupPolicyStatus.NONE);
    }

    public BackupPolicy with(BackupPolicySpec spec, BackupPolicyStatus status) {
        BackupPolicy copy = new BackupPolicy();
        copy.setMetadata(new ObjectMetaBuilder(getMetadata()).build());
        copy.setSpec(spec);
        copy.setStatus(status);
        return copy;
    }
}
