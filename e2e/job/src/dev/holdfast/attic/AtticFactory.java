package dev.holdfast.attic;

import java.io.IOException;
import java.net.URI;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.local.LocalFileSystem;

/** A file system that Holdfast has no code for: local files under the scheme {@code attic:}, behind a password. */
public final class AtticFactory implements FileSystemFactory {
    private String password;

    @Override
    public String getScheme() {
        return "attic";
    }

    @Override
    public void configure(Configuration config) {
        password = config.get(ConfigOptions.key("attic.password").stringType().defaultValue(""));
    }

    @Override
    public FileSystem create(URI uri) throws IOException {
        if (!password.equals("under the mat")) {
            throw new IOException("attic.password is wrong");
        }
        return new LocalFileSystem() {
            @Override
            public URI getUri() {
                return URI.create("attic:///");
            }
        };
    }
}
