/** Raw images in files and pipes, and the way to a volume on a Kubernetes node, for imports and exports. */
@NullMarked
package io.stowage.admin.images;

import org.jspecify.annotations.NullMarked;
