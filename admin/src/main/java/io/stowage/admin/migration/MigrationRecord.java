package io.stowage.admin.migration;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.stowage.admin.UserError;
import io.stowage.admin.text.Json;
import io.stowage.crds.Names;

/**
 * A migration's state. It is kept on the old PersistentVolume, which outlives the claim and its namespace.
 *
 * @param runner the command that took it up last. Any other stops when it sees that
 * @param newVolume known from {@link Step#SWAP} on
 * @param failure why it rolls back, unless the user asked for that
 */
record MigrationRecord(MigrationPlan plan, Step step, String runner, String newVolume, String failure) {

    enum Step {
        HOLD,
        COPY,
        VERIFY,
        /** Pods may write to the new volume from here on, so there is no way back. */
        SWAP,
        CLEAN_UP,
        ROLL_BACK
    }

    static MigrationRecord on(PersistentVolume volume) {
        try {
            return Json.parse(Names.annotation(volume, Names.MIGRATION), MigrationRecord.class);
        } catch (JsonProcessingException e) {
            throw new UserError(
                    "the annotation " + Names.MIGRATION + " of the PersistentVolume "
                            + volume.getMetadata().getName() + " is damaged, or is from a later version",
                    e);
        }
    }

    MigrationRecord at(Step next) {
        return new MigrationRecord(plan, next, runner, newVolume, failure);
    }

    MigrationRecord runBy(String command) {
        return new MigrationRecord(plan, step, command, newVolume, failure);
    }

    MigrationRecord swappingTo(String volume) {
        return new MigrationRecord(plan, Step.SWAP, runner, volume, failure);
    }

    MigrationRecord rollingBack(String why) {
        return new MigrationRecord(plan, Step.ROLL_BACK, runner, newVolume, why);
    }

    /** Changes the object, but not the cluster. */
    PersistentVolume putOn(PersistentVolume volume) {
        volume.getMetadata().getLabels().put(Names.MIGRATION, plan.claim().digest());
        volume.getMetadata().getAnnotations().put(Names.MIGRATION, Json.pretty(this));
        volume.getSpec().setPersistentVolumeReclaimPolicy("Retain");
        return volume;
    }

    static void removeFrom(PersistentVolume volume) {
        volume.getMetadata().getLabels().remove(Names.MIGRATION);
        volume.getMetadata().getAnnotations().remove(Names.MIGRATION);
    }
}
