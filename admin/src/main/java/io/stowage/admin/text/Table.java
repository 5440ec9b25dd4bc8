package io.stowage.admin.text;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Left-aligned columns under a header, as kubectl prints them. */
public final class Table {
    private static final int GAP = 3;

    private final List<List<String>> rows = new ArrayList<>();
    private final int[] widths;

    public Table(String... headers) {
        widths = new int[headers.length];
        row((Object[]) headers);
    }

    public Table row(Object... cells) {
        if (cells.length != widths.length) {
            throw new IllegalArgumentException(cells.length + " cells for " + widths.length + " columns");
        }
        List<String> texts = Arrays.stream(cells).map(String::valueOf).toList();
        for (int column = 0; column < widths.length; column++) {
            widths[column] = Math.max(widths[column], texts.get(column).length());
        }
        rows.add(texts);
        return this;
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder();
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < widths.length; column++) {
                String cell = row.get(column);
                line.append(cell).repeat(' ', widths[column] - cell.length() + GAP);
            }
            text.append(line.toString().stripTrailing()).append('\n');
        }
        return text.toString();
    }
}
