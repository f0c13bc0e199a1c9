package dev.holdfast.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.core.plugin.PluginManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the requests on the local file system. */
class FileRequestsTest {
  @TempDir
  Path folder;

  private final List<Object> factories = new ArrayList<>();
  private final FileRequests requests = new FileRequests(new PluginManager() {
    @Override
    public <P> Iterator<P> load(Class<P> service) {
      return factories.stream().map(service::cast).iterator();
    }
  });

  @Test
  void writesAFileWithItsFoldersAndReadsPartsOfIt() throws IOException {
    assertEquals(List.of("ok"), ask("write", at("a b/c/file"), "0123456789"));
    String written = "" + Files.getLastModifiedTime(folder.resolve("a b/c/file")).toMillis();
    assertEquals(List.of("ok", "10", written), ask("stat", at("a b/c/file")));
    assertEquals(List.of("ok", "234"), ask("read", at("a b/c/file"), "2", "3"));
    assertEquals(List.of("ok", "89"), ask("read", at("a b/c/file"), "8", "100"));
  }

  @Test
  void listsOnlyFolders() throws IOException {
    Files.createDirectory(folder.resolve("chk-1"));
    Files.createFile(folder.resolve("chk-2"));
    assertEquals(List.of("ok", "chk-1"), ask("list", at("")));
  }

  @Test
  void tellsAMissingFileFromAMissingFileSystem() {
    assertEquals(List.of("missing"), ask("list", at("none")));
    assertEquals(List.of("missing"), ask("stat", at("none")));
    assertEquals(List.of("missing"), ask("read", at("none"), "0", "1"));
    List<String> reply = ask("stat", "unknown://bucket/none");
    assertEquals("error", reply.get(0));
    assertTrue(reply.get(1).contains("scheme 'unknown'"), reply.get(1));
  }

  @Test
  void doesNotTakeWhatCannotBeOpenedForMissing() throws IOException {
    Files.createFile(folder.resolve("file"));
    assertEquals("error", ask("write", at("file/below"), "text").get(0));
    assertEquals("error", ask("read", at(""), "0", "1").get(0));
  }

  @Test
  void findsThePluginOnlyAmongFlinksPlugins() {
    assertTrue(ask("plugin").get(1).startsWith("the image keeps its plugins in"));
    factories.add(new StartFileSystemFactory());
    assertEquals(List.of("ok", ""), ask("plugin"));
  }

  private String at(String name) {
    return "file:" + folder.resolve(name);
  }

  private List<String> ask(String request, String... values) {
    StringBuilder line = new StringBuilder(request);
    for (String value : values) {
      line.append(' ').append(Base64.getEncoder().encodeToString(value.getBytes(UTF_8)));
    }
    List<String> reply = new ArrayList<>();
    for (String word : requests.reply(line.toString()).split(" ", -1)) {
      reply.add(reply.isEmpty() ? word : new String(Base64.getDecoder().decode(word), UTF_8));
    }
    return reply;
  }
}
