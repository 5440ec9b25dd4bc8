package io.stowage.simulator.world;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.UUID;

/** The only source of randomness in a run, so that a seed repeats itself. */
public final class SeededRandom {
    public final Random generator;

    SeededRandom(long seed) {
        this.generator = Random.from(new SplittableRandom(seed));
    }

    public boolean chance(double probability) {
        return generator.nextDouble() < probability;
    }

    /** Both ends are included. */
    public int between(int low, int high) {
        return generator.nextInt(low, high + 1);
    }

    /** Every order of magnitude is as likely as the next. */
    public long logUniform(long low, long high) {
        return (long) (low * StrictMath.pow((double) high / low, generator.nextDouble()));
    }

    public <T> T pick(List<T> choices) {
        return choices.get(generator.nextInt(choices.size()));
    }

    public int oneOf(int... choices) {
        return choices[generator.nextInt(choices.length)];
    }

    /** An index, chosen with a probability in proportion to its weight. */
    public int weighted(int[] weights) {
        int rest = generator.nextInt(Arrays.stream(weights).sum());
        int index = 0;
        while (rest >= weights[index]) {
            rest -= weights[index++];
        }
        return index;
    }

    public UUID uuid() {
        return new UUID(generator.nextLong(), generator.nextLong());
    }
}
