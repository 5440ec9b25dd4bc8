package io.stowage.ui;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** The three files of the page. The build bundles {@code src/main/web} into the script and the style sheet. */
final class PageFiles {
    private PageFiles() {}

    /** By path. The page passes the token on to the other two, which need it like any request. */
    static Map<String, Reply> load(String token) throws IOException {
        return Map.of(
                "/",
                        new Reply(
                                HttpURLConnection.HTTP_OK,
                                "text/html",
                                read("index.html").replace("{token}", token)),
                "/app.js", new Reply(HttpURLConnection.HTTP_OK, "text/javascript", read("app.js")),
                "/app.css", new Reply(HttpURLConnection.HTTP_OK, "text/css", read("app.css")));
    }

    private static String read(String name) throws IOException {
        try (InputStream file = PageFiles.class.getResourceAsStream("page/" + name)) {
            if (file == null) {
                throw new IOException("this build lacks the page's " + name + "; build it with Maven");
            }
            return new String(file.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
