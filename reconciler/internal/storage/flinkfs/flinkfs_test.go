package flinkfs_test

import (
	"context"
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/flinkfs"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

func TestFlinkFS(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Flink's file systems")
}

// line is a request or a reply.
func line(word string, values ...string) string {
	for _, value := range values {
		word += " " + base64.StdEncoding.EncodeToString([]byte(value))
	}
	return word
}

var _ = Describe("Storage through Flink", func() {
	var work string
	BeforeEach(func() { work = GinkgoT().TempDir() })
	written := func(name string) string {
		GinkgoHelper()
		text, err := os.ReadFile(filepath.Join(work, name))
		Expect(err).NotTo(HaveOccurred())
		return strings.TrimSpace(string(text))
	}
	// withJava returns a bucket whose Java is a shell script.
	withJava := func(ctx context.Context, script string) storage.Bucket {
		GinkgoHelper()
		java := filepath.Join(work, "java")
		Expect(os.WriteFile(java, []byte("#!/bin/sh\n"+script), 0o700)).To(Succeed())
		GinkgoT().Setenv("TEST_JAVA", java)
		server, err := flinkfs.Start(ctx, flinkfs.Installation{
			Home: "testdata", Version: flinkconf.NewestKnown(), Jar: "holdfast.jar", WorkDir: work,
		}, map[string]string{"oss.accessKeySecret": "a: #b"})
		Expect(err).NotTo(HaveOccurred())
		bucket, err := server.Open(ctx, storage.Location{Scheme: "oss", Authority: "state"}, nil)
		Expect(err).NotTo(HaveOccurred())
		return bucket
	}
	replying := func(ctx context.Context, reply string) storage.Bucket {
		return withJava(ctx, `printf '%s\n' "$@" >"$TMPDIR/arguments"; cp "$FLINK_CONF_DIR/config.yaml" "$TMPDIR"
			echo an agent has started
			read -r request <&3; echo "$request" >"$TMPDIR/request"; echo '`+reply+`' >&4`)
	}
	list := func(ctx context.Context, bucket storage.Bucket) (names []string, _ error) {
		for name, err := range bucket.List(ctx, "a", "chk-") {
			if err != nil {
				return nil, err
			}
			names = append(names, name)
		}
		return names, nil
	}

	It("starts Java as a JobManager is started, with the job's options", func(ctx SpecContext) {
		Expect(replying(ctx, "ok").Write(ctx, "a b/c", []byte("text\n"))).To(Succeed())
		Expect(written("request")).To(Equal(line("write", "oss://state/a b/c", "text\n")))
		Expect(strings.Split(written("arguments"), "\n")).
			To(ContainElements("-Dall=two words", "-Djobmanager", "flink.jar:hadoop.jar:holdfast.jar"))
		Expect(flinkconf.Standard.Decode([]byte(written("config.yaml")))).
			To(Equal(flinkconf.Config{"oss.accessKeySecret": "a: #b"}))
	})

	It("lists the names that begin with a prefix", func(ctx SpecContext) {
		Expect(list(ctx, replying(ctx, line("ok", "shared", "chk-1")))).To(HaveExactElements("chk-1"))
	})

	It("gives a file's size and time", func(ctx SpecContext) {
		Expect(replying(ctx, line("ok", "7", "1500")).Stat(ctx, "a")).
			To(Equal(storage.File{Size: 7, Written: time.UnixMilli(1500)}))
	})

	It("takes a missing folder for empty, and a missing file for missing", func(ctx SpecContext) {
		Expect(list(ctx, replying(ctx, "missing"))).To(BeEmpty())
		Expect(replying(ctx, "missing").Stat(ctx, "a")).Error().To(MatchError(fs.ErrNotExist))
	})

	It("takes no error for either", func(ctx SpecContext) {
		Expect(list(ctx, replying(ctx, line("error", "refused", "403")))).Error().To(MatchError("refused: 403"))
	})

	It("names the root cause if Java ends", func(ctx SpecContext) {
		bucket := withJava(ctx, `printf 'Exception in thread "main" Outer\nCaused by: no keytab\n\tat x\n' >&2; exit 1`)
		Expect(list(ctx, bucket)).Error().To(MatchError(HaveSuffix("(exit status 1): no keytab")))
	})

	It("does not wait for Java once its own time is up", func(ctx SpecContext) {
		late, cancel := context.WithCancel(ctx)
		cancel()
		Expect(list(late, withJava(ctx, "read -r _ <&3; read -r _ <&3"))).Error().To(MatchError(context.Canceled))
	})
})
