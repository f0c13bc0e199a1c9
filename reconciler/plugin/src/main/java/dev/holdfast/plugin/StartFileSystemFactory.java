package dev.holdfast.plugin;

import java.net.URI;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;

/**
 * Serves the scheme {@code holdfast:}, which the reconciler gives a job as its restore path. Flink resolves that path
 * only when HA has no checkpoint of the job: at the first start, and whenever the job would go back to it.
 *
 * <p>Flink calls these methods under its global lock on file systems, so they do no I/O.
 */
public final class StartFileSystemFactory implements FileSystemFactory {
  private Start start;

  @Override
  public String getScheme() {
    return StartFileSystem.ROOT.getScheme();
  }

  @Override
  public void configure(Configuration config) {
    start = new Start(config, Thread::sleep);
  }

  @Override
  public FileSystem create(URI uri) {
    return new StartFileSystem(start);
  }
}
