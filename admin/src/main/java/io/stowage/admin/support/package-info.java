/**
 * The support bundle: one archive about a cluster, to hand to strangers. Three rules keep secrets out of it.
 *
 * <ol>
 *   <li>No Secret, ConfigMap, key file or pool is read.
 *   <li>Of an object, only the fields in {@code AllowedFields} are kept.
 *   <li>Free text can hold anything, so {@code BundleArchive} passes all that it writes through the {@code Scrubber}.
 * </ol>
 */
@NullMarked
package io.stowage.admin.support;

import org.jspecify.annotations.NullMarked;
