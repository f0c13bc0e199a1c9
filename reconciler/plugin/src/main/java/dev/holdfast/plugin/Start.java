package dev.holdfast.plugin;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Base64;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.EntropyInjector;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run's start, which works once. The first JobManager writes the run's record and gets the state to start from.
 * Any later one is refused. It never chooses other state, since that takes all that the reconciler knows.
 */
final class Start {
  /** The snapshot to start from, or {@link #EMPTY}. */
  static final String FROM = "holdfast.start.from";
  static final String EMPTY = "empty";
  /** The file that records the start. Without it, every JobManager is let through. */
  static final String RECORD = "holdfast.start.record";
  /** What to write there, in Base64 for URLs. */
  static final String CONTENT = "holdfast.start.content";
  /** The folder that has the job's checkpoints. */
  static final String CHECKPOINTS = "holdfast.start.checkpoints";

  /** A job cannot be cancelled while it waits here, so the wait for storage ends after about a minute. */
  static final int ATTEMPTS = 12;
  private static final long PAUSE_MILLIS = 5000;
  private static final Logger LOG = LoggerFactory.getLogger(Start.class);

  /** Waits between two attempts. */
  interface Pause {
    void millis(long millis) throws InterruptedException;
  }

  private final Configuration config;
  private final Pause pause;
  /** Set before the record is written, since a write that fails may still have taken effect. */
  private boolean ours;
  private boolean written;

  Start(Configuration config, Pause pause) {
    this.config = config;
    this.pause = pause;
  }

  /** Returns the metadata file to restore from, or throws if the job must not start from it. */
  synchronized FileStatus resolve() throws IOException {
    for (int attempt = 1; ; attempt++) {
      try {
        return tryToResolve();
      } catch (Refusal | FileNotFoundException | UnsupportedFileSystemSchemeException lasting) {
        throw lasting;
      } catch (IOException fault) {
        if (attempt == ATTEMPTS) {
          throw fault;
        }
        LOG.warn("The job waits for its checkpoint storage, where its start has to be recorded", fault);
        awaitNextAttempt();
      }
    }
  }

  private FileStatus tryToResolve() throws IOException {
    Path record = path(RECORD);
    if (record == null) {
      return source();
    }
    boolean recorded = record.getFileSystem().exists(record);
    // A JobManager comes here again if it loses and regains its leadership.
    if (ours ? hasCheckpoint() : recorded) {
      throw new Refusal();
    }
    FileStatus source = source(); // A path that is not there does not spend the start.
    if (!written) {
      write(record);
    }
    return source;
  }

  private void write(Path record) throws IOException {
    ours = true;
    try (OutputStream out = record.getFileSystem().create(record, FileSystem.WriteMode.OVERWRITE)) {
      out.write(Base64.getUrlDecoder().decode(text(CONTENT)));
    }
    written = true;
  }

  private FileStatus source() throws IOException {
    String from = text(FROM);
    if (from.isEmpty()) {
      throw new FileNotFoundException("Flink's file systems were set up without the option " + FROM + ". "
          + "If the job's code calls FileSystem.initialize, give that the cluster's whole configuration");
    }
    if (from.equals(EMPTY)) {
      return EmptyState.METADATA;
    }
    Path path = new Path(from);
    FileSystem storage = path.getFileSystem();
    FileStatus found = storage.getFileStatus(path);
    return found.isDir() ? storage.getFileStatus(new Path(path, "_metadata")) : found;
  }

  private boolean hasCheckpoint() throws IOException {
    Path folder = path(CHECKPOINTS);
    FileSystem storage = folder.getFileSystem();
    return storage.exists(folder)
        && Arrays.stream(storage.listStatus(folder)).anyMatch(entry -> entry.getPath().getName().startsWith("chk-"));
  }

  /** Returns the place below the checkpoint folder that an option names, or null if it is not set. */
  private Path path(String option) throws IOException {
    if (text(option).isEmpty()) {
      return null;
    }
    Path path = new Path(text(option));
    return EntropyInjector.removeEntropyMarkerIfPresent(path.getFileSystem(), path);
  }

  private String text(String option) {
    return config.get(ConfigOptions.key(option).stringType().defaultValue(""));
  }

  private void awaitNextAttempt() throws InterruptedIOException {
    try {
      pause.millis(PAUSE_MILLIS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for the checkpoint storage");
    }
  }

  /** The reconciler knows a refusal by the first word of its message. */
  static final class Refusal extends IOException {
    private static final long serialVersionUID = 1;

    Refusal() {
      super("holdfast-restore-guard: this job has started before and may have newer state, "
          + "so Holdfast will start it again from that");
    }
  }
}
