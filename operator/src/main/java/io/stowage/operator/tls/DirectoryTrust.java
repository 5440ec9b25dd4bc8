package io.stowage.operator.tls;

import io.stowage.crds.Names;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.List;
import java.util.UUID;

/** A local cluster's trust: a private directory with the authority and a token for each node. */
public record DirectoryTrust(Path dir) implements Trust {
    public Path certificateFile() {
        return dir.resolve("ca.crt");
    }

    public Path tokenFile(String node) {
        Names.checkNode(node);
        return dir.resolve(node + ".token");
    }

    public void admit(String node) throws IOException {
        if (!Files.exists(tokenFile(node))) {
            write(tokenFile(node), UUID.randomUUID().toString());
        }
    }

    @Override
    public Authorities load() throws IOException, GeneralSecurityException {
        Path keyFile = dir.resolve("ca.key");
        if (!Files.exists(certificateFile())) {
            Authority created = Authority.create(Instant.now());
            write(keyFile, created.keyPem());
            write(certificateFile(), Authority.pem(List.of(created.certificate())));
        }
        Authority authority = Authority.parse(Files.readString(certificateFile()), Files.readString(keyFile));
        return new Authorities(authority, List.of(authority.certificate()));
    }

    @Override
    public boolean proves(String token, String node) throws IOException {
        try {
            return MessageDigest.isEqual(Files.readAllBytes(tokenFile(node)), token.getBytes(StandardCharsets.UTF_8));
        } catch (NoSuchFileException | IllegalArgumentException _) {
            return false;
        }
    }

    /** Writes through a temporary file, which only its owner can read. */
    private void write(Path file, String text) throws IOException {
        Path partial = Files.createTempFile(Files.createDirectories(dir), "partial", "");
        Files.writeString(partial, text, StandardOpenOption.SYNC);
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    }
}
