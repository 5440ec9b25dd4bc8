/**
 * The benchmark. This package holds what is measured, and the figures that result.
 *
 * <p>A {@code runner} provides LUNs or claims. A {@code workload} measures them, with a {@code load} on our own {@code
 * initiator} or with fio. Each measurement is a {@link io.stowage.bench.Run}, and a {@code report} shows the runs.
 */
@NullMarked
package io.stowage.bench;

import org.jspecify.annotations.NullMarked;
