package io.stowage.cli.option;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Sizes as fio reads them: {@code 4k} and {@code 4Ki} both mean 4096. */
public final class FioSizeConverter implements ITypeConverter<Long> {
    private static final Pattern SIZE = Pattern.compile("(\\d{1,12})(?:([kmgt])i?)?b?");
    private static final long BYTES_MAX = 1L << 50;

    @Override
    public Long convert(String text) {
        Matcher size = SIZE.matcher(text.toLowerCase(Locale.ROOT));
        if (!size.matches()) {
            throw new TypeConversionException("'" + text + "' is not a size; write it like 4k or 800Mi");
        }
        int shift = size.group(2) == null ? 0 : 10 * ("kmgt".indexOf(size.group(2)) + 1);
        long amount = Long.parseLong(size.group(1));
        if (amount > BYTES_MAX >> shift) {
            throw new TypeConversionException("'" + text + "' is too large");
        }
        return amount << shift;
    }
}
