package io.stowage.bench;

import java.util.List;

/** What one run of the blob suite measured, in the order of its shapes. */
public record BlobFigures(List<Times> shapes) implements Run.Measured {
    public record Times(BlobShape shape, double writeSeconds, double readSeconds) {
        public Times {
            writeSeconds = JobFigures.rounded(writeSeconds);
            readSeconds = JobFigures.rounded(readSeconds);
        }
    }

    @Override
    public double speed() {
        double seconds = shapes.stream()
                .mapToDouble(times -> times.writeSeconds + times.readSeconds)
                .sum();
        return seconds == 0 ? 0 : 1 / seconds;
    }
}
