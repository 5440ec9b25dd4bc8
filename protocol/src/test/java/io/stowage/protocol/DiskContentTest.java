package io.stowage.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiskContentTest {
    private final ByteBuffer head = ByteBuffer.allocate(128 << 10);

    @ParameterizedTest
    @CsvSource({
        "XFS, 0, 58465342",
        "BTRFS, 65600, 5f42485266535f4d",
        "LUKS, 0, 4c554b53babe",
        "LVM, 0, 4c4142454c4f4e45",
        "LVM, 512, 4c4142454c4f4e45",
        "LVM, 1024, 4c4142454c4f4e45",
        "LVM, 1536, 4c4142454c4f4e45",
        "SWAP, 4086, 53574150535041434532",
        "SWAP, 16374, 53574150535041434532",
        "SWAP, 65526, 53574150535041434532",
        "BLUESTORE, 0, 626c756573746f726520626c6f636b20646576696365",
        "MD_RAID, 4096, fc4e2ba9",
        "NTFS, 3, 4e54465320202020",
        "GPT, 512, 4546492050415254",
        "GPT, 4096, 4546492050415254",
        "EXT4, 1080, 53ef",
        "MBR, 510, 55aa"
    })
    void aSignatureCountsUnlessItIsBeforeTheStart(DiskContent content, int position, String hex) {
        put(position, hex);

        assertThat(DiskContent.recognise(head, position)).contains(content);
        assertThat(DiskContent.recognise(head, position + 1)).isEmpty();
    }

    @Test
    void aLeftoverPartitionTableHidesNoFilesystem() {
        put(510, "55aa4546492050415254");
        assertThat(DiskContent.filesystemIn(firstBlock())).isEmpty();

        put(1080, "53ef");
        assertThat(DiskContent.recognise(head, 0)).contains(DiskContent.GPT);
        assertThat(DiskContent.filesystemIn(firstBlock())).contains(DiskContent.EXT4);
    }

    private void put(int position, String hex) {
        head.put(position, HexFormat.of().parseHex(hex));
    }

    private byte[] firstBlock() {
        return Arrays.copyOf(head.array(), 4096);
    }
}
