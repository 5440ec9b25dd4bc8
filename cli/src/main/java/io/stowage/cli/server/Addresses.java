package io.stowage.cli.server;

import io.stowage.admin.UserError;
import java.net.InetSocketAddress;

/** The HOST:PORT of an option. */
final class Addresses {
    private Addresses() {}

    static InetSocketAddress parse(String option, String text) {
        int colon = text.lastIndexOf(':');
        try {
            return new InetSocketAddress(text.substring(0, colon), Integer.parseInt(text.substring(colon + 1)));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new UserError(option + " takes HOST:PORT, not '" + text + "'", e);
        }
    }
}
