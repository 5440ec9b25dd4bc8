/** What the API answers. Each record has its twin in {@code src/main/web/api/types.ts}. */
@NullMarked
package io.stowage.ui.view;

import org.jspecify.annotations.NullMarked;
