package io.stowage.simulator.world;

import java.util.function.Function;

/** What a machine and its agent reach beyond that machine. */
record Environment(
        World world,
        ClusterSettings settings,
        Network network,
        ControlPlane control,
        Observer observer,
        Function<String, Machine> machineNamed) {}
