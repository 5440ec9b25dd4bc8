package io.stowage.ui.action;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.Sizes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The fields of an action, as the user typed them. One that is missing is empty. */
public record Form(Map<String, String> fields) {
    String text(String name) {
        return fields.getOrDefault(name, "").strip();
    }

    String required(String name) {
        if (text(name).isEmpty()) {
            throw new UserError(ErrorKind.INVALID, name + " is missing");
        }
        return text(name);
    }

    long size(String name) {
        return UserError.checked(() -> Sizes.parse(required(name)));
    }

    @Nullable
    Long sizeIfGiven(String name) {
        return text(name).isEmpty() ? null : size(name);
    }

    int count(String name) {
        if (!required(name).matches("[1-9][0-9]{0,8}")) {
            throw new UserError(
                    ErrorKind.INVALID, name + " must be a whole number from 1 up, not '" + text(name) + "'");
        }
        return Integer.parseInt(text(name));
    }

    int count(String name, int otherwise) {
        return text(name).isEmpty() ? otherwise : count(name);
    }

    Optional<ParityScheme> parity() {
        return text("parity").isEmpty()
                ? Optional.empty()
                : Optional.of(UserError.checked(() -> ParityScheme.parse(text("parity"))));
    }

    boolean flag(String name) {
        if (!List.of("", "true", "false").contains(text(name))) {
            throw new UserError(ErrorKind.INVALID, name + " must be true or false, not '" + text(name) + "'");
        }
        return text(name).equals("true");
    }

    /** Words between commas or spaces. */
    List<String> list(String name) {
        return Stream.of(text(name).split("[,\\s]+", -1))
                .filter(word -> !word.isEmpty())
                .toList();
    }
}
