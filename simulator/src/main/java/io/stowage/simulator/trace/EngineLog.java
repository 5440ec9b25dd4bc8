package io.stowage.simulator.trace;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.stowage.simulator.world.World;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** While it is open, the production code's log goes into a run's trace, or nowhere. */
public final class EngineLog implements AutoCloseable {
    private final Logger logger = (Logger) LoggerFactory.getLogger("io.stowage");
    private final Level levelBefore = logger.getLevel();
    private final AppenderBase<ILoggingEvent> appender;

    /** With a null world, the log is dropped. */
    public EngineLog(@Nullable World world) {
        appender = new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent event) {
                if (world != null) {
                    world.trace(event.getLevel() + " " + event.getFormattedMessage());
                }
            }
        };
        appender.start();
        logger.setLevel(world == null ? Level.OFF : Level.INFO);
        logger.setAdditive(false);
        logger.addAppender(appender);
    }

    public static void silenceLibraries() {
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.WARN);
    }

    @Override
    public void close() {
        logger.detachAppender(appender);
        logger.setAdditive(true);
        logger.setLevel(levelBefore);
    }
}
