package io.stowage.csi.node.luks;

import io.stowage.csi.Refusal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * What a volume's Secret holds.
 *
 * @param previous those to be replaced by {@code current}, which is never among them
 */
public record Passphrases(Passphrase current, List<Passphrase> previous) {
    /** Ours, Longhorn's and Ceph's. */
    private static final List<String> CURRENT = List.of("passphrase", "CRYPTO_KEY_VALUE", "encryptionPassphrase");

    private static final String PREVIOUS_PREFIX = "previousPassphrase";

    /** Each costs a key derivation whenever a volume is opened. */
    private static final int PREVIOUS_MAX = 8;

    /** Whether the Secret is meant to encrypt a volume. */
    public static boolean areIn(Map<String, String> secret) {
        return CURRENT.stream().anyMatch(secret::containsKey);
    }

    /** Throws a {@link Refusal} that shows none of the Secret's values. */
    public static Passphrases parse(Map<String, String> secret) {
        List<Passphrase> current = read(secret, CURRENT::contains);
        if (current.isEmpty()) {
            throw Refusal.invalid("the volume is encrypted, but its Secret has no entry named 'passphrase'");
        }
        if (current.size() > 1) {
            throw Refusal.invalid("the volume's Secret has different values in "
                    + String.join(
                            " and ",
                            CURRENT.stream().filter(secret::containsKey).toList()) + ": keep one");
        }
        List<Passphrase> previous = read(secret, entry -> entry.startsWith(PREVIOUS_PREFIX)).stream()
                .filter(old -> !current.contains(old))
                .toList();
        if (previous.size() > PREVIOUS_MAX) {
            throw Refusal.invalid("the volume's Secret has more than " + PREVIOUS_MAX + " previous passphrases");
        }
        return new Passphrases(current.getFirst(), previous);
    }

    private static List<Passphrase> read(Map<String, String> secret, Predicate<String> wanted) {
        return new TreeMap<>(secret)
                .entrySet().stream()
                        .filter(entry -> wanted.test(entry.getKey()))
                        .map(entry -> Passphrase.parse(entry.getKey(), entry.getValue()))
                        .distinct()
                        .toList();
    }

    /**
     * Makes the current passphrase open the header, and no previous one. The new key slot is durable and tried before
     * an old one goes, so after a kill at any point the same Secret still opens the volume, and finishes the change.
     *
     * @return whether the header has changed
     */
    public boolean applyTo(String volume, LuksHeader header) {
        boolean changed = false;
        if (!header.accepts(current)) {
            header.add(previous.stream().filter(header::accepts).findFirst().orElseThrow(() -> wrong(volume)), current);
            if (!header.accepts(current)) {
                throw Refusal.unavailable(
                        "the new passphrase of volume " + volume + " was not stored; the previous one stays");
            }
            changed = true;
        }
        for (Passphrase old : previous) {
            for (int slot = 0; slot < LuksHeader.SLOTS_MAX && header.remove(old); slot++) {
                changed = true;
            }
        }
        return changed;
    }

    public static Refusal wrong(String volume) {
        return Refusal.precondition("wrong passphrase: none in the Secret opens volume " + volume
                + ", which is unchanged. If the passphrase was changed, or the volume is a copy of another, put the one that it had into the entry '"
                + PREVIOUS_PREFIX + "'");
    }
}
