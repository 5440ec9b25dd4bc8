package io.stowage.block;

/** Tells a front end which data loop has each export, so that it can send a login there. Called on the control loop. */
public interface ExportRoutes {
    void route(String volumeName, int loop);

    /** Later logins learn that the volume is not here. */
    void unroute(String volumeName);

    /** Until this is called the agent may not know all its volumes, so a login to an unknown one is told to retry. */
    void markComplete();
}
