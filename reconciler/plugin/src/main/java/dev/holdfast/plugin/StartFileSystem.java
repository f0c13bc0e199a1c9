package dev.holdfast.plugin;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import org.apache.flink.core.fs.BlockLocation;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemKind;
import org.apache.flink.core.fs.Path;

/**
 * Has two files. {@code /start} stands for a snapshot's metadata, and its status has that file's real path, so Flink
 * and its TaskManagers read the snapshot from its own storage. The other is the {@link EmptyState}.
 */
final class StartFileSystem extends FileSystem {
  static final URI ROOT = URI.create("holdfast:/");

  private final Start start;

  StartFileSystem(Start start) {
    this.start = start;
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    return path.toUri().getPath().equals("/start") ? start.resolve() : emptyStateAt(path);
  }

  @Override
  public FSDataInputStream open(Path path) throws IOException {
    return emptyStateAt(path).open();
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    return open(path);
  }

  private static EmptyState emptyStateAt(Path path) throws FileNotFoundException {
    if (!path.equals(EmptyState.METADATA.getPath())) {
      throw new FileNotFoundException(path.toString());
    }
    return EmptyState.METADATA;
  }

  /** Flink removes the folder of a snapshot that it has claimed through the file system that resolved it. */
  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    return ROOT.getScheme().equals(path.toUri().getScheme()) || path.getFileSystem().delete(path, recursive);
  }

  @Override
  public URI getUri() {
    return ROOT;
  }

  @Override
  public Path getWorkingDirectory() {
    return new Path(ROOT);
  }

  @Override
  public Path getHomeDirectory() {
    return new Path(ROOT);
  }

  @Override
  public boolean isDistributedFS() {
    return true;
  }

  @Override
  @SuppressWarnings("deprecation") // Flink 1 requires it, and never calls it.
  public FileSystemKind getKind() {
    throw new UnsupportedOperationException();
  }

  @Override
  public BlockLocation[] getFileBlockLocations(FileStatus file, long offset, long length) {
    throw new UnsupportedOperationException();
  }

  @Override
  public FileStatus[] listStatus(Path path) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean mkdirs(Path path) {
    throw new UnsupportedOperationException();
  }

  @Override
  public FSDataOutputStream create(Path path, WriteMode mode) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean rename(Path from, Path to) {
    throw new UnsupportedOperationException();
  }
}
