package io.stowage.resources;

/** A Kubernetes event about a resource, for people to read. The reason is one word in upper camel case. */
public record Event(boolean warning, String reason, String message) {
    public static Event normal(String reason, String message) {
        return new Event(false, reason, message);
    }

    public static Event warning(String reason, String message) {
        return new Event(true, reason, message);
    }
}
