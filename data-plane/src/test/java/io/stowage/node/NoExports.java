package io.stowage.node;

import io.stowage.block.ExportRoutes;

/** For a node without a front end. */
final class NoExports implements ExportRoutes {
    @Override
    public void route(String volumeName, int loop) {}

    @Override
    public void unroute(String volumeName) {}

    @Override
    public void markComplete() {}
}
