package io.stowage.admin.support;

/**
 * What a bundle lacks, and why.
 *
 * @param shortened whether the part is there, but was cut to a limit
 */
public record Gap(String part, String why, boolean shortened) {
    @Override
    public String toString() {
        return (shortened ? "shortened " : "missing ") + part + ": " + why;
    }
}
