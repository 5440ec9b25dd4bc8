package io.stowage.store.format;

/** Why a disk is not opened. The message continues a sentence that starts with the disk's name. */
public final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    private final boolean damage;

    public Refusal(String message) {
        this(message, false);
    }

    private Refusal(String message, boolean damage) {
        super(message);
        this.damage = damage;
    }

    /** The disk holds a pool, and that is damaged. */
    public boolean isDamage() {
        return damage;
    }

    public static Refusal damaged(String what) {
        return new Refusal("holds a damaged Stowage pool, which is left as it is: " + what, true);
    }

    public static void damagedUnless(boolean sound, String what) throws Refusal {
        if (!sound) {
            throw damaged(what);
        }
    }
}
