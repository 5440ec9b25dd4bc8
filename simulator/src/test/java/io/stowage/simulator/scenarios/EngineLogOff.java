package io.stowage.simulator.scenarios;

import io.stowage.simulator.trace.EngineLog;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Turns the production code's log off for a class of tests. */
public final class EngineLogOff implements BeforeAllCallback, AfterAllCallback {
    private EngineLog log;

    @Override
    public void beforeAll(ExtensionContext context) {
        log = new EngineLog(null);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        log.close();
    }
}
