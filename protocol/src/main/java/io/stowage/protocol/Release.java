package io.stowage.protocol;

import java.util.Objects;

/** Which build this is. Its version is for people to read: programs go by {@link Features}. */
public final class Release {
    public static final String VERSION =
            Objects.requireNonNullElse(Release.class.getPackage().getImplementationVersion(), "unpackaged");

    private Release() {}
}
