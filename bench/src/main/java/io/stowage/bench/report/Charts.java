package io.stowage.bench.report;

import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;

/** Charts as inline SVG. Colours come from the page's style sheet, by class. */
final class Charts {
    private static final int WIDTH = 520;
    private static final int LABEL_WIDTH = 170;
    private static final int LABEL_LENGTH_MAX = 26;
    private static final int VALUE_WIDTH = 60;
    private static final int ROW_HEIGHT = 22;
    private static final int PLOT_HEIGHT = 160;
    private static final int AXIS_WIDTH = 55;
    private static final int COLOURS = 6;

    record Bar(String label, double value, String style) {}

    record Line(String label, List<Long> values, String style) {}

    private Charts() {}

    static String colour(int index) {
        return "c" + index % COLOURS;
    }

    /** Horizontal bars from zero. Empty if no bar has a length. */
    static String bars(String title, List<Bar> bars, DoubleFunction<String> format) {
        double max = bars.stream().mapToDouble(Bar::value).max().orElse(0);
        if (max <= 0) {
            return "";
        }
        var svg = new StringBuilder();
        int y = 0;
        for (Bar bar : bars) {
            double length = bar.value() / max * (WIDTH - LABEL_WIDTH - VALUE_WIDTH);
            svg.append(text(LABEL_WIDTH - 8, y + 14, "end", shortened(bar.label())))
                    .append(box(bar.style(), LABEL_WIDTH, y + 2, length))
                    .append(text(LABEL_WIDTH + length + 6, y + 14, "start", format.apply(bar.value())));
            y += ROW_HEIGHT;
        }
        return figure(title, y, svg);
    }

    /** Lines with one value per second. Empty if no line has two values. */
    static String lines(String title, List<Line> lines) {
        int seconds =
                lines.stream().mapToInt(line -> line.values().size()).max().orElse(0);
        if (seconds < 2) {
            return "";
        }
        long max = lines.stream().flatMap(line -> line.values().stream()).reduce(1L, Math::max);
        int top = 10;
        int bottom = top + PLOT_HEIGHT;
        var svg = new StringBuilder(
                        "<path class=\"axis\" d=\"M%s %sV%sH%s\"/>".formatted(AXIS_WIDTH, top, bottom, WIDTH))
                .append(text(AXIS_WIDTH - 6, top + 4, "end", Long.toString(max)))
                .append(text(AXIS_WIDTH - 6, bottom, "end", "0"))
                .append(text(AXIS_WIDTH, bottom + 16, "start", "1 s"))
                .append(text(WIDTH, bottom + 16, "end", seconds + " s"));
        int legendY = bottom + 24;
        for (Line line : lines) {
            svg.append("<polyline class=\"").append(line.style()).append("\" points=\"");
            for (int second = 0; second < line.values().size(); second++) {
                svg.append(coordinate(AXIS_WIDTH + (double) second / (seconds - 1) * (WIDTH - AXIS_WIDTH)))
                        .append(',')
                        .append(coordinate(bottom - (double) line.values().get(second) / max * PLOT_HEIGHT))
                        .append(' ');
            }
            svg.append("\"/>")
                    .append(box(line.style(), AXIS_WIDTH, legendY, 16))
                    .append(text(AXIS_WIDTH + 24, legendY + 12, "start", line.label()));
            legendY += ROW_HEIGHT;
        }
        return figure(title, legendY, svg);
    }

    static String escape(String text) {
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;");
    }

    /** Cuts off the start of a long label, because labels differ at their ends. */
    private static String shortened(String label) {
        return label.length() <= LABEL_LENGTH_MAX
                ? label
                : "…" + label.substring(label.length() - LABEL_LENGTH_MAX + 1);
    }

    private static String figure(String title, int height, CharSequence content) {
        return "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 %s %s\" role=\"img\" aria-label=\"%s\">%s</svg></figure>\n"
                .formatted(escape(title), WIDTH, height, escape(title), content);
    }

    private static String box(String style, int x, int y, double width) {
        return "<rect class=\"%s\" x=\"%s\" y=\"%s\" width=\"%s\" height=\"16\" rx=\"2\"/>"
                .formatted(style, x, y, coordinate(width));
    }

    private static String text(double x, int y, String anchor, String text) {
        return "<text x=\"%s\" y=\"%s\" text-anchor=\"%s\">%s</text>".formatted(coordinate(x), y, anchor, escape(text));
    }

    private static String coordinate(double value) {
        return String.format(Locale.ROOT, "%.1f", value);
    }
}
