package dev.holdfast.plugin;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginManager;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.runtime.security.SecurityConfiguration;
import org.apache.flink.runtime.security.SecurityUtils;

/**
 * Lends Flink's file systems to a look-up pod that runs in a job's image. It sets them up as a JobManager does, and
 * answers the {@link FileRequests} that come on descriptor 3, on descriptor 4.
 */
public final class FileServer {
  private FileServer() {}

  public static void main(String[] args) throws Exception {
    Configuration config = GlobalConfiguration.loadConfiguration();
    PluginManager plugins = PluginUtils.createPluginManagerFromRootFolder(config);
    FileSystem.initialize(config, plugins);
    SecurityUtils.install(new SecurityConfiguration(config)); // This logs in to Kerberos.
    SecurityUtils.getInstalledContext().runSecured(() -> serve(new FileRequests(plugins)));
    System.exit(0); // A file system's threads would keep the process alive.
  }

  private static Void serve(FileRequests requests) throws IOException {
    try (BufferedReader in = new BufferedReader(new InputStreamReader(new FileInputStream("/dev/fd/3"), US_ASCII));
        OutputStream out = new FileOutputStream("/dev/fd/4")) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        out.write((requests.reply(line) + "\n").getBytes(US_ASCII));
      }
    }
    return null;
  }
}
