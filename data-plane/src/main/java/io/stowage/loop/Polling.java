package io.stowage.loop;

/** Whether a loop that runs out of work looks for more for a moment, which spares it a wake-up, before it sleeps. */
public enum Polling {
    /** While that has been paying off, and a core is free. */
    AUTO,
    NEVER,
    /** Before every sleep, and for longer. */
    ALWAYS
}
