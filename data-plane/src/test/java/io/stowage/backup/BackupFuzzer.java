package io.stowage.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Blob;
import io.stowage.backup.format.KeyFile;
import io.stowage.backup.format.Layout;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Note;
import io.stowage.backup.format.Pack;
import io.stowage.backup.format.PackBuilder;
import io.stowage.backup.format.PageIndex;
import io.stowage.backup.format.Seal;
import io.stowage.backup.format.UserKey;
import io.stowage.backup.objects.Credentials;
import io.stowage.backup.objects.SecretFiles;
import io.stowage.fuzz.FuzzTarget;
import io.stowage.fuzz.Input;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.TreeMap;
import org.roaringbitmap.RoaringBitmap;

/**
 * The objects of backups, and the files of keys and credentials. The first byte chooses the parser. Checksums are put right, so that the
 * input reaches what lies behind them.
 */
public final class BackupFuzzer implements FuzzTarget {
    private static final BackupName NAME = History.name(0);
    private static final UserKey KEY = UserKey.parse("ab".repeat(32));
    private static final KeyFile KEY_FILE = KeyFile.create(NAME, "0".repeat(32), KEY, new Random(1));
    private static final Seal SEAL = KEY_FILE.open(KEY, new Random(1)).orElseThrow();
    private static final Blob BLOB = new Blob(NAME.id(), "0".repeat(64));
    private static final int PAGE_BLOCKS = 64;

    private enum Parser {
        MANIFEST,
        KEY_FILE,
        INDEX,
        PACK,
        SEALED_PACK,
        NOTE,
        CREDENTIALS,
        USER_KEY
    }

    @Override
    public List<byte[]> seeds() {
        PageIndex index = new PageIndex();
        index.add(new PageIndex.Entry(BLOB, 3, RoaringBitmap.bitmapOf(1, 5)));
        PackBuilder builder = new PackBuilder(Seal.PLAIN, 2, new byte[PackBuilder.workspaceBytes(2)]);
        byte[] block = "data".repeat(History.BLOCK / 4).getBytes(ISO_8859_1);
        builder.add(1, block, 0);
        builder.add(5, block, 0);
        builder.hash();
        byte[] pack;
        try {
            pack = builder.finish("").read();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        int frameAt = Integer.BYTES + ByteBuffer.wrap(pack).getInt();
        byte[] table = Arrays.copyOfRange(pack, Integer.BYTES, frameAt - Integer.BYTES);
        byte[] parts = Input.of(
                out -> Input.writePiece(out, table).writeBytes(pack, frameAt, pack.length - frameAt - Integer.BYTES));
        return List.of(
                seed(Parser.MANIFEST, withoutChecksum(manifest(Seal.PLAIN))),
                seed(Parser.MANIFEST, withoutChecksum(manifest(SEAL))),
                seed(Parser.KEY_FILE, withoutChecksum(KEY_FILE.encode())),
                seed(Parser.INDEX, index.encode(PAGE_BLOCKS)),
                seed(Parser.PACK, parts),
                seed(Parser.SEALED_PACK, parts),
                seed(Parser.NOTE, (NAME.id() + ".held.1798761600.0b6f").getBytes(UTF_8)),
                seed(
                        Parser.CREDENTIALS,
                        "export AWS_ACCESS_KEY_ID='a' # b\nAWS_SECRET_ACCESS_KEY = \"c\"\r\n".getBytes(UTF_8)),
                seed(Parser.USER_KEY, "\uFEFFcaf\u00e9\r\n".getBytes(UTF_8)));
    }

    private static byte[] manifest(Seal seal) {
        return new Manifest(
                        NAME,
                        2,
                        seal,
                        new Manifest.Origin("0", "ext4", "shop/orders", "g"),
                        new Manifest.Moment(History.NOW, 4, OptionalLong.of(9)),
                        Layout.of(9L << 30),
                        NAME.id(),
                        new TreeMap<>(Map.of(0, BLOB, 2, BLOB)))
                .encode();
    }

    private static byte[] seed(Parser parser, byte[] bytes) {
        return Bytes.concat(new byte[] {(byte) List.of(Parser.values()).indexOf(parser)}, bytes);
    }

    private static byte[] withoutChecksum(byte[] text) {
        return Arrays.copyOf(text, new String(text, ISO_8859_1).lastIndexOf("sha256: "));
    }

    private static byte[] withChecksum(byte[] body) {
        return Bytes.concat(body, ("sha256: " + Blob.sha256(body) + "\n").getBytes(ISO_8859_1));
    }

    @Override
    public boolean run(byte[] bytes) {
        Input input = new Input(bytes);
        Parser parser = Parser.values()[input.u8() % Parser.values().length];
        try {
            return parse(parser, input);
        } catch (IOException _) {
            return false;
        } catch (IllegalArgumentException e) {
            assertThat(e).hasMessageFindingMatch("^(is damaged: |has format |is empty|must be one line)");
            return false;
        }
    }

    private static boolean parse(Parser parser, Input input) throws IOException {
        if (parser == Parser.PACK || parser == Parser.SEALED_PACK) {
            return parsePack(parser == Parser.PACK ? Seal.PLAIN : SEAL, input);
        }
        byte[] rest = input.take(Integer.MAX_VALUE);
        return switch (parser) {
            case MANIFEST -> {
                Manifest manifest = Manifest.decode(NAME, withChecksum(rest), _ -> SEAL);
                assertThat(Manifest.decode(NAME, manifest.encode(), _ -> SEAL).pages())
                        .isEqualTo(manifest.pages());
                yield manifest.pages().keySet().stream()
                        .allMatch(page -> manifest.layout().chunksIn(page) > 0);
            }
            case KEY_FILE ->
                KeyFile.decode(KEY_FILE.object(), withChecksum(rest))
                        .open(KEY, new Random(1))
                        .isPresent();
            case INDEX -> {
                PageIndex index = PageIndex.decode(rest, PAGE_BLOCKS);
                assertThat(index.encode(PAGE_BLOCKS)).startsWith(rest);
                yield true;
            }
            case NOTE ->
                Note.parse(new String(rest, ISO_8859_1))
                        .filter(note -> note.holdsAt(History.NOW.minusSeconds(1)))
                        .isPresent();
            case CREDENTIALS ->
                !Credentials.of(Credentials.parse(SecretFiles.text(rest, ""), ""), "")
                        .get(Credentials.Name.AWS_ACCESS_KEY_ID)
                        .isEmpty();
            default -> UserKey.parse(SecretFiles.text(rest, "")) != null;
        };
    }

    private static boolean parsePack(Seal seal, Input input) {
        byte[] table = input.piece();
        byte[] rest = input.take(Integer.MAX_VALUE);
        Blob blob = new Blob(NAME.id(), seal.hash(table));
        assertThatThrownBy(() -> new Pack(seal, "", blob, ByteBuffer.wrap(rest)))
                .isInstanceOf(IllegalArgumentException.class);
        byte[] sealedTable = seal.seal("", 0, table);
        Pack pack = new Pack(
                seal,
                "",
                blob,
                ByteBuffer.wrap(
                        Bytes.concat(Ints.toByteArray(sealedTable.length), sealedTable, seal.seal("", 1, rest))));
        return pack.frame(0).length == pack.table().count() * History.BLOCK;
    }
}
