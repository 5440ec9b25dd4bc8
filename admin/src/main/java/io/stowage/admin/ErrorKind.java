package io.stowage.admin;

/** Why an operation did not succeed, so that a front end can react without reading the message. */
public enum ErrorKind {
    /** The request is wrong, whatever the cluster's state. */
    INVALID,
    /** Something that the request names does not exist. */
    NOT_FOUND,
    /** The cluster's present state forbids it: the name is taken, the volume is in use, or there is no room. */
    CONFLICT,
    /** A part of the cluster is not running, does not answer, or denies access. */
    UNAVAILABLE,
    /** The wait ended for lack of progress. The cluster may still finish the work. */
    TIMED_OUT,
    /** Any other failure. */
    FAILED
}
