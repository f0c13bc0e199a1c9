package dev.holdfast.plugin;

import java.io.ByteArrayInputStream;
import java.nio.ByteBuffer;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

/** The metadata file of a checkpoint with no state. Flink asks the plugin only for a restore, so a job needs one. */
final class EmptyState implements FileStatus {
  static final EmptyState METADATA = new EmptyState();

  private static final byte[] BYTES = ByteBuffer.allocate(24)
      .putInt(0x4960672d) // Flink's magic number
      .putInt(3) // the format, which every version reads
      .putLong(0) // the checkpoint's id, so that the job's own begin at 1
      .putInt(0) // master states
      .putInt(0) // operators
      .array();

  private EmptyState() {}

  FSDataInputStream open() {
    ByteArrayInputStream bytes = new ByteArrayInputStream(BYTES);
    return new FSDataInputStream() {
      @Override
      public int read() {
        return bytes.read();
      }

      @Override
      public long getPos() {
        return BYTES.length - bytes.available();
      }

      @Override
      public void seek(long position) {
        bytes.reset();
        bytes.skip(position);
      }
    };
  }

  @Override
  public Path getPath() {
    return new Path(new Path(StartFileSystem.ROOT), "empty/_metadata");
  }

  @Override
  public long getLen() {
    return BYTES.length;
  }

  @Override
  public long getBlockSize() {
    return BYTES.length;
  }

  @Override
  public short getReplication() {
    return 1;
  }

  @Override
  public long getModificationTime() {
    return 0;
  }

  @Override
  public long getAccessTime() {
    return 0;
  }

  @Override
  public boolean isDir() {
    return false;
  }
}
