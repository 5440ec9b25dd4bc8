package io.stowage.cli.operator;

import io.stowage.cli.output.UserError;
import java.net.InetSocketAddress;

/** The HOST:PORT of an option. */
final class ListenAddress {
    private ListenAddress() {}

    static InetSocketAddress parse(String option, String text) {
        int colon = text.lastIndexOf(':');
        try {
            return new InetSocketAddress(text.substring(0, colon), Integer.parseInt(text.substring(colon + 1)));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new UserError(option + " takes HOST:PORT, not '" + text + "'", e);
        }
    }
}
