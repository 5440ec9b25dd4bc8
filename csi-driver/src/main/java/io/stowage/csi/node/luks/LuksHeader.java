package io.stowage.csi.node.luks;

/** The LUKS header of one disk. Changes are durable. A method that cannot do its whole job throws. */
public interface LuksHeader {
    int SLOTS_MAX = 32;

    /** False is no proof that the disk is empty: the header may be damaged or unreadable. */
    boolean exists();

    /** Makes a new volume key, and so loses all that the disk held. */
    void format(Passphrase passphrase, int sectorBytes);

    boolean accepts(Passphrase passphrase);

    void add(Passphrase accepted, Passphrase added);

    /** Removes one key slot, and returns false if the passphrase opens none. */
    boolean remove(Passphrase passphrase);
}
