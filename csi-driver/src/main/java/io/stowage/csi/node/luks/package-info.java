/**
 * LUKS2 headers and their passphrases.
 *
 * <p>A passphrase comes in a call of the kubelet, stays in memory, and leaves only on cryptsetup's standard input.
 */
@NullMarked
package io.stowage.csi.node.luks;

import org.jspecify.annotations.NullMarked;
