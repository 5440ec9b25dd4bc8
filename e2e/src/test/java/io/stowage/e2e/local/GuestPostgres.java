package io.stowage.e2e.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Guest;
import java.util.List;

/** The guest's PostgreSQL, with data checksums, on the ext4 of one device. Closing it stops it and unmounts. */
final class GuestPostgres implements AutoCloseable {
    static final int CLIENTS = 4;

    // Debian's wrappers on PATH are in Perl, and take a second each under emulation.
    private static final String ENVIRONMENT = """
            export PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=/database/data PGHOST=/tmp PGUSER=postgres
            cd /
            server() { setpriv --reuid=postgres --regid=postgres --clear-groups pg_ctl --silent --timeout=100 "$@"; }
            """;

    // The short log forces checkpoints, so that the tables' own files change under the snapshots too.
    private static final String CREATE = """
            mkfs.ext4 -q $1
            mkdir -p /database
            mount $1 /database
            cp -a /var/lib/postgresql/empty $PGDATA
            cat >$PGDATA/postgresql.conf <<END
            listen_addresses = ''
            unix_socket_directories = '/tmp'
            shared_buffers = 8MB
            wal_level = minimal
            max_wal_senders = 0
            min_wal_size = 2MB
            max_wal_size = 4MB
            recovery_init_sync_method = syncfs
            autovacuum = off
            jit = off
            END
            sync --file-system /database
            """;
    private static final String START = """
            rm -f /tmp/postgres.log
            server --log=/tmp/postgres.log start || { cat /tmp/postgres.log; exit 1; }
            """;
    private static final String BALANCES = """
            select (select sum(delta) from pgbench_history), (select sum(abalance) from pgbench_accounts),
              (select sum(tbalance) from pgbench_tellers), (select sum(bbalance) from pgbench_branches)
            """;

    private final Guest guest;

    private GuestPostgres(Guest guest) {
        this.guest = guest;
    }

    /** Formats the device, and makes pgbench's tables. */
    static GuestPostgres create(Guest guest, String device) {
        String tables = "pgbench --initialize --init-steps=tgp; psql -Xc 'create extension amcheck'";
        guest.longScript(ENVIRONMENT + CREATE + START + tables, device);
        return new GuestPostgres(guest);
    }

    /** Starts on a copy that was taken while the server ran. */
    static GuestPostgres recover(Guest guest, String device) {
        guest.longScript(ENVIRONMENT + "mount $1 /database; rm $PGDATA/postmaster.pid\n" + START, device);
        assertThat(guest.script("cat /tmp/postgres.log")).contains("automatic recovery in progress", "redo done");
        return new GuestPostgres(guest);
    }

    /** It runs until {@link #finishPgbench}. */
    Exec.Running startPgbench() {
        String script = "echo $$ >/tmp/pgbench.pid; exec pgbench --no-vacuum -M prepared --client=$1 --time=3600";
        return guest.bash(ENVIRONMENT + script, CLIENTS).start();
    }

    void finishPgbench(Exec.Running pgbench) {
        // pgbench takes this signal for the end of its time.
        guest.script("kill -ALRM $(</tmp/pgbench.pid)");
        assertThat(pgbench.await().ok()).contains("number of failed transactions: 0 ");
    }

    long committedTransactions() {
        return Long.parseLong(query("select count(*) from pgbench_history"));
    }

    void awaitMoreTransactions(int count) {
        // The server does the waiting, since a new connection for each look would starve pgbench.
        query("""
                do $$ declare wanted bigint = (select count(*) + %d from pgbench_history);
                begin
                  while (select count(*) from pgbench_history) < wanted loop perform pg_sleep(0.2); end loop;
                end $$
                """.formatted(count));
    }

    void assertTablesAndIndexesSound() {
        guest.longScript(ENVIRONMENT + "pg_amcheck --heapallindexed postgres");
    }

    /** Each transaction adds one amount to all four tables. */
    void assertBalancesAgree() {
        List<String> sums = List.of(query(BALANCES).split("\\|", -1));
        assertThat(sums).hasSize(4).doesNotContain("").containsOnly(sums.getFirst());
    }

    private String query(String sql) {
        return guest.script(ENVIRONMENT + "psql -XAtc \"$1\"", sql);
    }

    @Override
    public void close() {
        guest.script(ENVIRONMENT + "server --mode=immediate stop; umount /database");
    }
}
