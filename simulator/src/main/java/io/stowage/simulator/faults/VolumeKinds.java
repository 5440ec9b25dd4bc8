package io.stowage.simulator.faults;

import io.stowage.crds.ParityScheme;
import org.jspecify.annotations.Nullable;

/**
 * The volumes of one run.
 *
 * @param parity what volumes get, at once or later; null in a run of mirrors
 * @param shared whether they are attached to several nodes at once
 */
public record VolumeKinds(@Nullable ParityScheme parity, boolean shared) {}
