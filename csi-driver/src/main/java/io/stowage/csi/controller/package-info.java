/** The CSI controller service. It writes each request into a resource's spec, and waits for the status. */
@NullMarked
package io.stowage.csi.controller;

import org.jspecify.annotations.NullMarked;
