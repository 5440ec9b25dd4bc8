/** The server of the web page: who may ask, the files of the page, and the routes of its API. */
@NullMarked
package io.stowage.ui;

import org.jspecify.annotations.NullMarked;
