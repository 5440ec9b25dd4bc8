package io.stowage.iscsi;

import static io.stowage.iscsi.ProtocolViolation.rejectIf;

/** A session's status numbers and command window (RFC 7143, 4.2.2). Numbers wrap, so they compare by difference. */
final class SequenceNumbers {
    private int statSn;
    private int expCmdSn;
    private int maxCmdSn;

    SequenceNumbers(int firstCmdSn, int firstStatSn) {
        statSn = firstStatSn;
        expCmdSn = firstCmdSn;
        maxCmdSn = firstCmdSn;
    }

    /** False for a request outside the window, which is ignored. */
    boolean accept(Header request) throws ProtocolViolation {
        if (request.immediate()) {
            return true;
        }
        int cmdSn = request.get(Header.CMD_SN);
        if (!inWindow(cmdSn)) {
            return false;
        }
        // A session has one connection, so the missing command could never arrive.
        rejectIf(cmdSn != expCmdSn, "a command number was skipped");
        expCmdSn++;
        return true;
    }

    /** Handles the abort of a command that was numbered but never sent, so that its number leaves no gap. */
    boolean skip(int cmdSn, int abortCmdSn) {
        boolean unsent = inWindow(cmdSn) && cmdSn - abortCmdSn < 0;
        if (unsent && cmdSn == expCmdSn) {
            expCmdSn++;
        }
        return unsent;
    }

    private boolean inWindow(int cmdSn) {
        return cmdSn - expCmdSn >= 0 && maxCmdSn - cmdSn >= 0;
    }

    /** Lets the initiator send this many more commands. What was granted is never taken back. */
    void grant(int commands) {
        int wanted = expCmdSn + commands - 1;
        if (wanted - maxCmdSn > 0) {
            maxCmdSn = wanted;
        }
    }

    Header stamp(Header reply, boolean carriesStatus) {
        return reply.set(Header.STAT_SN, carriesStatus ? statSn++ : statSn)
                .set(Header.EXP_CMD_SN, expCmdSn)
                .set(Header.MAX_CMD_SN, maxCmdSn);
    }
}
