package io.stowage.volume.membership;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a target is waiting for, in words for the volume's status. Empty when it waits for nothing. */
public final class WaitReason {
    private static final Logger LOG = LoggerFactory.getLogger(WaitReason.class);

    private final VolumeView volume;
    private final Runnable reportChanged;
    private String text = "";

    public WaitReason(VolumeView volume, Runnable reportChanged) {
        this.volume = volume;
        this.reportChanged = reportChanged;
    }

    /** Logs and reports the reason, unless it is the same as before. */
    public void set(String reason) {
        if (!reason.equals(text)) {
            if (!reason.isEmpty()) {
                LOG.warn("{}: {}", volume.name(), reason);
            }
            text = reason;
            reportChanged.run();
        }
    }

    /** For a caller that reports a change of its own anyway. */
    public void clearWithoutReport() {
        text = "";
    }

    public String text() {
        return text;
    }
}
