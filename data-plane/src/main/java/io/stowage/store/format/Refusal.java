package io.stowage.store.format;

/** Why a disk is not opened. The message continues a sentence that starts with the disk's name. */
public final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    public Refusal(String message) {
        super(message);
    }

    public static Refusal damaged(String what) {
        return new Refusal("holds a damaged Stowage pool, which is left as it is: " + what);
    }

    public static void damagedUnless(boolean sound, String what) throws Refusal {
        if (!sound) {
            throw damaged(what);
        }
    }
}
