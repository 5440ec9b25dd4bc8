package io.stowage.iscsi;

/** A login is refused, with a status class and detail (RFC 7143, 11.13.5). */
final class LoginFailure extends Exception {
    static final int INITIATOR_ERROR = 0x0200;
    static final int AUTHENTICATION = 0x0201;
    static final int NOT_FOUND = 0x0203;
    static final int UNSUPPORTED_VERSION = 0x0205;
    static final int MISSING_PARAMETER = 0x0207;
    static final int UNSUPPORTED_SESSION_TYPE = 0x0209;
    static final int NO_SUCH_SESSION = 0x020A;
    /** Initiators retry after this status, and after {@link #OUT_OF_RESOURCES}. */
    static final int UNAVAILABLE = 0x0301;

    static final int OUT_OF_RESOURCES = 0x0302;

    private static final long serialVersionUID = 1;

    final int status;

    LoginFailure(int status, String why) {
        super(why, null, false, false);
        this.status = status;
    }

    static void failIf(boolean wrong, int status, String why) throws LoginFailure {
        if (wrong) {
            throw new LoginFailure(status, why);
        }
    }
}
