package io.stowage.cli.option;

import com.google.common.primitives.Ints;
import io.stowage.agent.AgentConfig;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a number of data loops, or "auto", which becomes {@link #AUTO}. */
public final class LoopsConverter implements ITypeConverter<Integer> {
    public static final int AUTO = 0;

    @Override
    public Integer convert(String text) {
        if (text.equalsIgnoreCase("auto")) {
            return AUTO;
        }
        Integer loops = Ints.tryParse(text);
        if (loops == null || loops < 1 || loops > AgentConfig.LOOPS_MAX) {
            throw new TypeConversionException(
                    "'" + text + "' is neither auto nor a number from 1 to " + AgentConfig.LOOPS_MAX);
        }
        return loops;
    }
}
