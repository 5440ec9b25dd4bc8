package io.stowage.volume.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class ClientRequestTest {
    @Test
    void answeringARequestTwiceBreaksAnInvariantAndForgetsNoOther() {
        ClientRequest.Chain unanswered = new ClientRequest.Chain();
        ClientRequest first = new ClientFlush(null, _ -> {});
        ClientRequest second = new ClientFlush(null, _ -> {});
        unanswered.add(first);
        unanswered.add(second);
        unanswered.remove(first);
        assertThatThrownBy(() -> unanswered.remove(first)).hasMessageContaining("a request is answered once");
        assertThat(unanswered.toList()).containsExactly(second);
    }
}
