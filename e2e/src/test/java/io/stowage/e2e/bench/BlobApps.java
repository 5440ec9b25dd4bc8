package io.stowage.e2e.bench;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Guest;
import io.stowage.e2e.fixture.Repo;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The programs of fio-jobs/apps in the guest: conda-forge's builds, with the manifests' arguments and client. */
record BlobApps(Guest guest, Path prefix) {
    static final List<String> PROGRAMS = List.of("file", "minio", "redis", "postgresql");

    private static final Path APPS = Repo.root().resolve("fio-jobs/apps");
    private static final Map<String, String> MANIFESTS_OF_SERVERS =
            Map.of("minio", "minio", "redis", "redis", "postgresql", "timescaledb");
    private static final String FETCH = """
            source scripts/test-tools.sh
            install_from_conda blob-apps "$minio_package" redis-server=7.4.7 postgresql=17.10 python=3.12.15 \
              minio=7.2.20 redis-py=7.4.0 psycopg=3.2.10 urllib3=2.8.0
            [[ $PATH == */blob-apps-* ]] || { echo "micromamba is missing, or could not fetch the programs" >&2; exit 1; }
            echo "${PATH%%/bin:*}"
            """;
    // Conda's programs only work at the path where they were installed.
    private static final String MOUNT = """
            mkdir -p "$1"
            mount -o loop,ro /share/programs.img "$1"
            chmod o+x /root
            cp -r /share/client /client
            """;

    static BlobApps install(Guest guest) {
        Path prefix = Path.of(Exec.of("bash", "-c", FETCH).in(Repo.root()).ok());
        // One image, since opening thousands of files on the shared folder would take minutes.
        Exec.of("/usr/sbin/mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", prefix)
                .args(guest.share().resolve("programs.img"), "2G")
                .ok();
        Exec.of("cp", "-r", APPS.resolve("client"), guest.share()).ok();
        guest.script(MOUNT, prefix);
        return new BlobApps(guest, prefix);
    }

    /** Does what the images' entry points and fsGroup would. */
    void prepareVolume() {
        guest.script("chown nobody /volume");
        asNobody("--wait", "--pipe")
                .args(program("initdb"), "--username=postgres", "--auth=trust", "/volume/postgresql")
                .ok();
    }

    void startServers() {
        MANIFESTS_OF_SERVERS.forEach((name, folder) -> {
            Container server = new KubernetesSerialization()
                    .unmarshal(Exec.read(APPS.resolve(folder).resolve("job.yaml")), Job.class)
                    .getSpec()
                    .getTemplate()
                    .getSpec()
                    .getInitContainers()
                    .getFirst();
            Exec start = asNobody("--unit=server-" + name);
            server.getEnv()
                    .forEach(variable -> start.args("--setenv=" + variable.getName() + "=" + variable.getValue()));
            start.args(program(server.getArgs().getFirst()))
                    .args(server.getArgs().stream().skip(1).toArray())
                    .ok();
        });
    }

    /** With SIGKILL, so that none can save anything that it had not saved already. Fails if one has ended by itself. */
    void killServers() {
        MANIFESTS_OF_SERVERS.keySet().forEach(name -> guest.script("""
                systemctl is-active "$1"
                systemctl kill -s KILL "$1"
                while [[ $(systemctl show -P ActiveState "$1") != inactive ]]; do sleep 0.2; done
                """, "server-" + name));
    }

    Exec client(String name, Object... args) {
        return guest.command(program("python"), "/client/blobs.py", name)
                .args(args)
                .timeout(Guest.LONG_TIMEOUT);
    }

    String serverLogs() {
        return guest.script("journalctl -q -n 100 -u 'server-*'");
    }

    private Exec asNobody(Object... options) {
        return guest.command("systemd-run", "-q", "--collect", "--uid=nobody")
                .args(options)
                .timeout(Guest.LONG_TIMEOUT);
    }

    private Path program(String name) {
        return prefix.resolve("bin").resolve(name);
    }
}
