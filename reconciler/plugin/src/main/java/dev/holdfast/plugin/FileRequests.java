package dev.holdfast.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Base64;
import java.util.Iterator;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.plugin.PluginManager;
import org.apache.flink.util.IOUtils;

/**
 * Carries out a look-up pod's requests. A request and its reply are each one line: a word, and then values in Base64.
 * A reply's word is {@code ok}, {@code missing} or {@code error}.
 */
final class FileRequests {
  private static final String MISSING = "missing";

  private final PluginManager plugins;

  FileRequests(PluginManager plugins) {
    this.plugins = plugins;
  }

  String reply(String request) {
    String[] words = request.split(" ", -1);
    try {
      if (words[0].equals("plugin")) {
        return "ok" + value(pluginFault());
      }
      Path path = new Path(text(words[1]));
      // Only a file may be missing, and not the file system, its bucket or its credentials.
      return reply(words, path.getFileSystem(), path);
    } catch (IOException fault) {
      StringBuilder reply = new StringBuilder("error");
      for (Throwable cause = fault; cause != null; cause = cause.getCause()) {
        reply.append(value(cause.getMessage() == null ? cause.toString() : cause.getMessage()));
      }
      return reply.toString();
    }
  }

  private static String reply(String[] words, FileSystem storage, Path path) throws IOException {
    if (words[0].equals("write")) {
      try (OutputStream out = storage.create(path, FileSystem.WriteMode.OVERWRITE)) {
        out.write(Base64.getDecoder().decode(words[2]));
      }
      return "ok";
    }
    try {
      switch (words[0]) {
        case "list":
          return list(storage, path);
        case "stat":
          FileStatus file = storage.getFileStatus(path);
          return "ok" + value("" + file.getLen()) + value("" + file.getModificationTime());
        default:
          return read(storage, path, Long.parseLong(text(words[2])), Long.parseLong(text(words[3])));
      }
    } catch (FileNotFoundException missing) {
      return MISSING;
    }
  }

  private static String list(FileSystem storage, Path folder) throws IOException {
    FileStatus[] entries = storage.listStatus(folder);
    if (entries == null && storage.exists(folder)) {
      throw new IOException("The folder cannot be listed");
    } else if (entries == null) {
      return MISSING;
    }
    StringBuilder reply = new StringBuilder("ok");
    Arrays.stream(entries).filter(FileStatus::isDir).forEach(entry -> reply.append(value(entry.getPath().getName())));
    return reply.toString();
  }

  private static String read(FileSystem storage, Path path, long offset, long length) throws IOException {
    byte[] bytes = new byte[(int) Math.min(length, storage.getFileStatus(path).getLen() - offset)];
    try (FSDataInputStream in = storage.open(path)) {
      in.seek(offset);
      IOUtils.readFully(in, bytes, 0, bytes.length);
    } catch (FileNotFoundException unreadable) { // Java says the same of a file that it may not open.
      if (storage.exists(path)) {
        throw new IOException(unreadable);
      }
      throw unreadable;
    }
    return "ok " + Base64.getEncoder().encodeToString(bytes);
  }

  /** Asks Flink's plugins alone, since this process also has the jar on its class path. */
  private String pluginFault() {
    for (Iterator<FileSystemFactory> all = plugins.load(FileSystemFactory.class); all.hasNext(); ) {
      if (all.next().getScheme().equals(StartFileSystem.ROOT.getScheme())) {
        return "";
      }
    }
    return "the image keeps its plugins in " + System.getenv("FLINK_PLUGINS_DIR");
  }

  private static String text(String word) {
    return new String(Base64.getDecoder().decode(word), UTF_8);
  }

  private static String value(String text) {
    return " " + Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }
}
