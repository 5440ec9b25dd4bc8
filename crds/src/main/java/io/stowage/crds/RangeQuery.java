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

/** A question about a snapshot's blocks. Instances from a store or a cache are shared: change a copy. */
@JsonIgnoreProperties(ignoreUnknown = true)
@Group(Names.GROUP)
@Version(Names.VERSION)
@Plural("rangequeries")
@JsonClassDescription(
        "Asks where a snapshot has data, or differs from another. It is removed after ten minutes without use.")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
@AdditionalPrinterColumn(name = "Snapshot", jsonPath = ".spec.snapshot")
@AdditionalPrinterColumn(name = "Base", jsonPath = ".spec.base")
@AdditionalPrinterColumn(name = "Problem", jsonPath = ".status.problem")
public final class RangeQuery extends CustomResource<RangeQuerySpec, RangeQueryStatus> {
    private static final long serialVersionUID = 1;

    /** One to create. Throws an {@link IllegalArgumentException} if the spec is invalid. */
    public static RangeQuery of(String name, RangeQuerySpec spec) {
        spec.validate();
        RangeQuery made = new RangeQuery();
        made.setMetadata(new ObjectMetaBuilder().withName(name).build());
        made.setSpec(spec);
        return made;
    }

    public String name() {
        return getMetadata().getName();
    }

    /** Never null, unlike {@link #getStatus}. */
    public RangeQueryStatus status() {
        return Objects.requireNonNullElse(getStatus(), RangeQueryStatus.NONE);
    }

    /** Whether the status is about the present spec. */
    public boolean answered() {
        return status().observedGeneration() == getMetadata().getGeneration();
    }

    public RangeQuery with(RangeQuerySpec spec, RangeQueryStatus status) {
        RangeQuery copy = new RangeQuery();
        copy.setMetadata(new ObjectMetaBuilder(getMetadata()).build());
        copy.setSpec(spec);
        copy.setStatus(status);
        return copy;
    }
}
