package io.stowage.ui;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.diagnostics.Problem;
import io.stowage.ui.action.Actions;
import io.stowage.ui.action.Form;
import io.stowage.ui.action.Jobs;
import io.stowage.ui.live.LiveCluster;
import io.stowage.ui.live.LoadHistory;
import io.stowage.ui.live.Picture;
import io.stowage.ui.live.PolicyBackups;
import io.stowage.ui.view.EventRow;
import io.stowage.ui.view.Overview;
import io.stowage.ui.view.PolicyDetail;
import io.stowage.ui.view.PolicyRow;
import io.stowage.ui.view.PoolDetail;
import io.stowage.ui.view.PoolRow;
import io.stowage.ui.view.Query;
import io.stowage.ui.view.SnapshotRow;
import io.stowage.ui.view.VolumeDetail;
import io.stowage.ui.view.VolumeList;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** The routes under {@code /api/v1/}. A GET changes nothing. */
final class Api {
    static final String PREFIX = "/api/v1/";

    private static final int BODY_BYTES_MAX = 16 << 10;
    private static final ObjectMapper JSON = new ObjectMapper();

    /**
     * What every view shows around its content. It is answered even when the cluster is lost.
     *
     * @param actions those that the user may start
     * @param outage why the rest of the API is out of date; empty if it is not
     * @param seenAt when the cluster was last read; empty if never
     * @param worst the severity of the worst problem; empty if there is none
     */
    record Heartbeat(
            String name,
            boolean local,
            List<String> actions,
            String outage,
            String seenAt,
            List<String> warnings,
            int problems,
            String worst,
            List<Jobs.Job> jobs) {}

    /** A list under one key, so that an answer can gain fields. */
    record Items<T>(List<T> items) {}

    private final UiSettings settings;
    private final Supplier<Cluster> source;
    private final LiveCluster live;
    private final LoadHistory load;
    private final PolicyBackups backups;
    private final Jobs jobs;
    private final Actions actions;

    Api(UiSettings settings, Supplier<Cluster> source) {
        this.settings = settings;
        this.source = source;
        live = new LiveCluster(source);
        load = new LoadHistory(source, settings.local());
        backups = new PolicyBackups(source, settings.secretNamespace());
        jobs = new Jobs(settings.timeout());
        actions = new Actions(source, backups, jobs);
    }

    /** The path is what follows the prefix. */
    Reply get(String path, Query query) throws IOException {
        Route route = Route.of(path);
        String name = route.name();
        return Reply.json(
                HttpURLConnection.HTTP_OK,
                switch (route.pattern()) {
                    case "cluster" -> heartbeat();
                    case "jobs" -> new Items<>(jobs.list());
                    case "overview" -> Overview.of(live.picture(), query);
                    case "load" -> load.ofCluster(live.picture());
                    case "volumes" -> VolumeList.of(live.picture(), query);
                    case "volumes/*" -> VolumeDetail.of(live.picture(), name);
                    case "volumes/*/load" ->
                        load.ofVolume(live.picture().volume(name).name());
                    case "volumes/*/events" -> events(live.picture().volume(name));
                    case "snapshots" -> SnapshotRow.list(live.picture(), query);
                    case "pools" -> new Items<>(PoolRow.list(live.picture()));
                    case "pools/*" -> PoolDetail.of(live.picture(), name, query);
                    case "pools/*/load" -> load.ofPool(live.picture().pool(name).name());
                    case "pools/*/events" -> events(live.picture().pool(name));
                    case "policies" -> new Items<>(PolicyRow.list(live.picture()));
                    case "policies/*" -> PolicyDetail.of(live.picture(), name, query);
                    case "policies/*/backups" ->
                        new Items<>(backups.newest(live.picture().policy(name), query.text("volume")));
                    case "policies/*/events" -> events(live.picture().policy(name));
                    default -> throw unknown(path);
                });
    }

    Reply post(String path, InputStream body) throws IOException {
        if (settings.readOnly()) {
            return Reply.error(
                    HttpURLConnection.HTTP_FORBIDDEN, "this page was started with --read-only, so it changes nothing");
        }
        Route route = Route.of(path);
        return switch (route.pattern()) {
            case "actions/*" -> Reply.json(HttpURLConnection.HTTP_ACCEPTED, actions.start(route.name(), formIn(body)));
            case "actions/*/plan" -> Reply.json(HttpURLConnection.HTTP_OK, actions.plan(route.name(), formIn(body)));
            default -> throw unknown(path);
        };
    }

    /** A path whose second part, the name, is a star in the pattern. */
    private record Route(String pattern, String name) {
        static Route of(String path) {
            String[] parts = path.split("/", 3);
            return parts.length == 1
                    ? new Route(path, "")
                    : new Route(parts[0] + "/*" + (parts.length == 3 ? "/" + parts[2] : ""), parts[1]);
        }
    }

    private Heartbeat heartbeat() {
        load.keepSampling();
        LiveCluster.State state = live.state();
        List<Problem> problems =
                state.picture().map(picture -> picture.status().problems()).orElse(List.of());
        return new Heartbeat(
                settings.clusterName(),
                settings.local(),
                settings.readOnly() ? List.of() : actions.allowed(),
                state.outage(),
                state.picture().map(picture -> picture.takenAt().toString()).orElse(""),
                state.picture().map(Picture::warnings).orElse(List.of()),
                problems.size(),
                problems.isEmpty() ? "" : problems.getFirst().severity().toString(),
                jobs.list());
    }

    private Items<EventRow> events(HasMetadata resource) throws IOException {
        return new Items<>(EventRow.list(source.get(), resource));
    }

    private static Form formIn(InputStream body) throws IOException {
        byte[] bytes = body.readNBytes(BODY_BYTES_MAX + 1);
        if (bytes.length > BODY_BYTES_MAX) {
            throw new UserError(ErrorKind.INVALID, "a request may have at most " + BODY_BYTES_MAX + " bytes");
        }
        String expected = "the body must be a JSON object whose values are text";
        try {
            Map<String, String> fields = JSON.readValue(bytes, new TypeReference<HashMap<String, String>>() {});
            if (fields == null || fields.containsValue(null)) {
                throw new UserError(ErrorKind.INVALID, expected);
            }
            return new Form(fields);
        } catch (JsonProcessingException e) {
            throw new UserError(ErrorKind.INVALID, expected, e);
        }
    }

    private static UserError unknown(String path) {
        return new UserError(ErrorKind.NOT_FOUND, "the API has no " + PREFIX + path);
    }
}
