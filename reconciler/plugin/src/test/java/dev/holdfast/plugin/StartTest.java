package dev.holdfast.plugin;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Base64;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

/** Runs the plugin on the local file system. */
class StartTest {
  private static final Path START = new Path("holdfast:///start");

  @TempDir
  File storage;
  private File record;
  private File savepoint;
  private final Configuration config = new Configuration();

  @BeforeEach
  void configure() throws IOException {
    record = new File(storage, "_holdfast/runs/1/start.json");
    savepoint = write("savepoint/_metadata").getParentFile();
    config.setString(Start.FROM, Start.EMPTY);
    config.setString(Start.RECORD, record.toURI().toString());
    config.setString(Start.CONTENT, Base64.getUrlEncoder().encodeToString("{}".getBytes()));
    config.setString(Start.CHECKPOINTS, new File(storage, "job").toURI().toString());
  }

  private File write(String name) throws IOException {
    File file = new File(storage, name);
    Files.createDirectories(file.getParentFile().toPath());
    return Files.writeString(file.toPath(), "data").toFile();
  }

  /** Returns the file system as a new JobManager process finds it. */
  private FileSystem jobManager() throws IOException {
    FileSystem.initialize(config, null);
    return START.getFileSystem();
  }

  private String answer(FileSystem jobManager) throws IOException {
    try {
      return jobManager.getFileStatus(START).getPath().getParent().getName();
    } catch (Start.Refusal refusal) {
      return "refused";
    } catch (FileNotFoundException missing) {
      return "not found";
    }
  }

  @ParameterizedTest
  @CsvFileSource(files = "cases.csv")
  void answers(boolean guarding, String recordedBy, boolean checkpoint, String from, String answer, boolean recorded)
      throws IOException {
    if (recordedBy.equals("another")) {
      jobManager().getFileStatus(START);
    }
    config.setString(Start.FROM, from.equals(Start.EMPTY) ? from : new File(storage, from).toURI().toString());
    if (!guarding) {
      config.setString(Start.RECORD, "");
    }
    FileSystem jobManager = jobManager();
    if (recordedBy.equals("this")) {
      jobManager.getFileStatus(START);
    }
    write(checkpoint ? "job/chk-3/_metadata" : "job/shared/file");

    assertEquals(answer, answer(jobManager));
    assertEquals(recorded, record.exists());
  }

  @Test
  void recordsWhatItIsGiven() throws IOException {
    jobManager().getFileStatus(START);
    assertEquals("{}", Files.readString(record.toPath()));
  }

  @Test
  void neverTakesMissingOptionsForEmptyState() throws IOException {
    FileSystem.initialize(new Configuration(), null);
    assertEquals("not found", answer(START.getFileSystem()));
  }

  @Test
  void takesAMetadataFileForItsSnapshot() throws IOException {
    config.setString(Start.FROM, new File(savepoint, "_metadata").toURI().toString());
    assertEquals("savepoint", answer(jobManager()));
  }

  @Test
  void servesEmptyStateThatOutlastsItsDeletion() throws IOException {
    FileStatus empty = jobManager().getFileStatus(START);
    FileSystem files = empty.getPath().getFileSystem();
    assertTrue(files.delete(empty.getPath(), false));

    byte[] bytes = files.open(empty.getPath()).readAllBytes();
    assertEquals("4960672d00000003" + "00".repeat(16), HexFormat.of().formatHex(bytes));
    assertEquals(bytes.length, empty.getLen());
  }

  @Test
  void passesOnTheDeletionOfAClaimedSnapshot() throws IOException {
    assertTrue(jobManager().delete(new Path(savepoint.toURI()), true));
    assertFalse(savepoint.exists());
  }

  @Test
  void waitsUntilTheRecordCanBeWritten() throws IOException {
    File obstacle = write("_holdfast");
    assertEquals(EmptyState.METADATA, new Start(config, millis -> assertTrue(obstacle.delete())).resolve());
    assertTrue(record.exists());
  }

  @Test
  void neverStartsWithoutARecord() throws IOException {
    write("_holdfast");
    AtomicInteger pauses = new AtomicInteger();
    assertThrows(IOException.class, new Start(config, millis -> pauses.incrementAndGet())::resolve);
    assertEquals(Start.ATTEMPTS - 1, pauses.get());
  }
}
