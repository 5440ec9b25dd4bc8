package io.stowage.volume.membership;

import io.stowage.loop.Scope;
import io.stowage.protocol.v1.Member;
import io.stowage.replica.ReplicaConnector;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.Watchdog;
import java.util.function.Consumer;

/** Opens an incarnation's links, each fenced with the present label and watched for its deadlines. */
public final class MemberConnector {
    private final Scope scope;
    private final VolumeView volume;
    private final Membership membership;
    private final Watchdog watchdog;
    private final ReplicaConnector local;
    private final ReplicaConnector remote;
    private final Link.Observer observer;

    /** {@code linkChanged} is called when a link comes up or goes down. */
    public MemberConnector(
            IncarnationContext context, ReplicaConnector local, ReplicaConnector remote, Consumer<Link> linkChanged) {
        this.scope = context.scope();
        this.volume = context.volume();
        this.membership = context.membership();
        this.watchdog = new Watchdog(scope, context.members());
        this.local = local;
        this.remote = remote;
        this.observer = new Link.Observer() {
            @Override
            public void changed(Link link) {
                linkChanged.accept(link);
            }

            @Override
            public void requestSent() {
                watchdog.wake();
            }
        };
    }

    public Link connect(Member member) {
        String address = volume.peer(member.getReplicaId()).getAddress();
        Link link = new Link(scope, member, volume.isLocal(member) ? local : remote, address, observer);
        watchdog.watch(link);
        link.fence(membership.label());
        return link;
    }

    public void closeAll(String reason) {
        watchdog.endAll(reason);
    }
}
