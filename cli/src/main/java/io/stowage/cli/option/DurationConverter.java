package io.stowage.cli.option;

import io.stowage.crds.Durations;
import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads an option such as {@code --timeout 90s}. A bare number counts seconds, and the largest unit is the hour. */
public final class DurationConverter implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
        return Durations.tryParse(text)
                .filter(_ -> !text.endsWith("d"))
                .orElseThrow(() ->
                        new TypeConversionException("'" + text + "' is not a duration; write it like 90s, 5m or 1h"));
    }
}
