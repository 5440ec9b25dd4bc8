package io.stowage.operator.gateway;

import io.stowage.protocol.v1.Assignments;

/** The gateway's stream to one agent. Neither method may block or call the gateway. */
public interface AgentLink {
    void send(Assignments assignments);

    /** Ends the watch, because the node has begun another. */
    void end();
}
