package io.stowage.ui.live;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.admin.diagnostics.ClusterLoad;
import java.util.List;
import org.junit.jupiter.api.Test;

class LoadPointTest {
    @Test
    void addsRatesAndWeighsLatencyByRequests() {
        ClusterLoad.Rate idle = new ClusterLoad.Rate(0, 0, 0, 0);
        List<ClusterLoad.Row> rows = List.of(
                new ClusterLoad.Row("busy", "node-1", new ClusterLoad.Rate(30, 300, 1, 2), idle, ""),
                new ClusterLoad.Row("slow", "node-2", new ClusterLoad.Rate(10, 100, 5, 8), idle, ""));

        assertThat(LoadPoint.of(7, rows)).isEqualTo(new LoadPoint(7, 40, 0, 400, 0, 2, 0));
    }
}
