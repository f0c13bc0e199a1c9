package dev.holdfast.counter;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A file of JSON lines that outlives the job's pods and is never rolled back. Each line is one
 * append, so pods on one node can share the file and a killed pod loses nothing.
 */
record Journal(String file) implements Serializable {
    /** The attempt's first record. */
    void started(String attempt, long record) throws IOException {
        append("started", attempt, record, "");
    }

    /** The count in the state after this record, and the one that its number calls for. */
    void counted(String attempt, long record, long count, long expected, int parallelism) throws IOException {
        append("counted", attempt, record,
                ",\"count\":" + count + ",\"expected\":" + expected + ",\"parallelism\":" + parallelism);
    }

    /** The last record in a snapshot that has completed. */
    void durable(String attempt, long record) throws IOException {
        append("durable", attempt, record, "");
    }

    /** Waits for as long as there is a file of the journal's name with ".hold" added. */
    void awaitRelease() throws InterruptedException {
        while (Files.exists(Path.of(file + ".hold"))) {
            Thread.sleep(100);
        }
    }

    /** Sleeps for the milliseconds in a file of the journal's name with ".load" added, if there is one. */
    void bearLoad() throws IOException, InterruptedException {
        Path load = Path.of(file + ".load");
        if (Files.exists(load)) {
            Thread.sleep(Long.parseLong(Files.readString(load).strip()));
        }
    }

    private void append(String event, String attempt, long record, String more) throws IOException {
        String line = "{\"event\":\"" + event + "\",\"attempt\":\"" + attempt + "\",\"record\":" + record
                + ",\"millis\":" + System.currentTimeMillis() + more + "}\n";
        Files.writeString(Path.of(file), line, CREATE, APPEND);
    }
}
