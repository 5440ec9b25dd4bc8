package io.stowage.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.cli.Main;
import io.stowage.cli.option.FioSizeConverter;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchOptionsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --bs 1000                      | --bs must be a multiple of 512
            --bs 0                         | --bs must be a multiple of 512
            --bs 4x                        | is not a size
            --bs 1g                        | --bs times --depth
            --size 999999999999t           | too large
            --size 100k                    | --size must be a multiple of 1Mi
            --depth 0                      | --depth must be 1 to
            --time 0                       | --time must be
            --rw sideways                  | expected one of
            --rw read --fua                | --fua needs a pattern that writes
            --replicas 1,6                 | counts from 1 to 5
            --suite tiny                   | expected one of
            --suite blobs --size 1g        | --size is for a single job
            --suite blobs --scale-down 0   | --scale-down must be 1 to 1000
            --scale-down 10                | goes with --suite
            --overwrite                    | goes with --url
            --image x                      | go with --storage-class
            --url x --storage-class y      | either --url or --storage-class
            --url x --replicas 1           | are for local volumes
            --url iscsi://me%hush@nothing  | must look like
            iscsi://me%hush@localhost/a/0  | give a LUN with --url
            """)
    void refusesBadOptionsByName(String options, String message) {
        String[] args = ("bench " + options).split(" ");
        var err = new StringWriter();

        assertThat(Main.commandLine(args).setErr(new PrintWriter(err)).execute(args))
                .isEqualTo(2);
        assertThat(err.toString()).contains(message).doesNotContain("hush");
    }

    @ParameterizedTest
    @CsvSource({"512, 512", "4k, 4096", "4Ki, 4096", "4KiB, 4096", "800m, 838860800", "1G, 1073741824"})
    void readsSizesAsFioDoes(String text, long bytes) {
        assertThat(new FioSizeConverter().convert(text)).isEqualTo(bytes);
    }
}
