package io.stowage.ui.action;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.StoragePool;
import io.stowage.ui.live.Rights;
import java.util.Locale;
import java.util.stream.Stream;

/** What the page can do, and the right on Kubernetes without which it is not offered. */
enum Action {
    CREATE_VOLUME("create", BlockVolume.class),
    CLONE_VOLUME("create", BlockVolume.class),
    GROW_VOLUME("update", BlockVolume.class),
    SET_REPLICAS("update", BlockVolume.class),
    SCRUB_VOLUME("update", BlockVolume.class),
    REVERT_VOLUME("update", BlockVolume.class),
    DELETE_VOLUME("delete", BlockVolume.class),
    CREATE_SNAPSHOT("create", BlockSnapshot.class),
    DELETE_SNAPSHOT("delete", BlockSnapshot.class),
    CORDON_POOL("update", StoragePool.class),
    DRAIN_POOL("update", StoragePool.class),
    GROW_POOL("update", StoragePool.class),
    DELETE_POOL("delete", StoragePool.class),
    REBALANCE("update", BlockVolume.class),
    CREATE_POLICY("create", BackupPolicy.class),
    DELETE_POLICY("delete", BackupPolicy.class),
    RUN_POLICY("update", BackupPolicy.class),
    RESTORE("create", BackupRestore.class);

    private final String verb;
    private final Class<? extends HasMetadata> kind;

    Action(String verb, Class<? extends HasMetadata> kind) {
        this.verb = verb;
        this.kind = kind;
    }

    static Action withId(String id) {
        return Stream.of(values())
                .filter(action -> action.id().equals(id))
                .findFirst()
                .orElseThrow(() -> new UserError(ErrorKind.NOT_FOUND, "there is no action " + id));
    }

    /** Its name in the API, such as {@code create-volume}. */
    String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    Rights.Right right() {
        return new Rights.Right(verb, kind);
    }
}
