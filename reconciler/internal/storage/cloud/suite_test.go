package cloud

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/history"
)

func TestCloud(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Cloud")
}

// No spec may find the developer's own credentials, or reach a cloud or its metadata service.
var _ = BeforeSuite(func() {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if prefix, _, _ := strings.Cut(name,
			"_"); slices.Contains([]string{"AWS", "AZURE", "GOOGLE", "STORAGE"}, prefix) {
			Expect(os.Unsetenv(name)).To(Succeed())
		}
	}
	GinkgoT().Setenv("AWS_CONFIG_FILE", os.DevNull)
	GinkgoT().Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	GinkgoT().Setenv("AWS_EC2_METADATA_DISABLED", "true")
	GinkgoT().Setenv("GCE_METADATA_HOST", serve(http.NotFound))
})

const job = "a1b2c3d4e5f60718293a4b5c6d7e8f90"

func search(ctx context.Context, options storage.Options, folder string) lookup.Answer {
	return storage.Answer(ctx, lookup.Query{
		Options: options, Search: &lookup.Search{JobID: job, Folders: []string{folder}},
	}, Open)
}

func readHistory(ctx context.Context, options storage.Options, dir string) lookup.Answer {
	read := &lookup.ReadHistory{Namespace: "shop", Name: "orders", CheckpointDirs: []string{dir}}
	return storage.Answer(ctx, lookup.Query{Options: options, History: read}, Open)
}

// writeRecord gives a record with more folders a later name.
func writeRecord(ctx context.Context, options storage.Options, dir string, where lookup.Search) lookup.Answer {
	write := &lookup.Write{CheckpointDir: dir, Entry: strconv.Itoa(len(where.Folders)), Record: history.Record{
		Version: history.Version, Namespace: "shop", Name: "orders",
		JobID: where.JobID, Folders: where.Folders, SavepointDirs: where.SavepointDirs,
	}}
	return storage.Answer(ctx, lookup.Query{Options: options, Write: write}, Open)
}

// serve runs a handler on loopback, and returns its host and port.
func serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	DeferCleanup(server.Close)
	return server.Listener.Addr().String()
}

// freePorts returns ports on loopback that are not in use.
func freePorts(ctx context.Context, n int) []string {
	GinkgoHelper()
	var ports []string
	for range n {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		defer func() { Expect(listener.Close()).To(Succeed()) }()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

// startup is how long a server may take to start on a busy machine.
const startup = 2 * time.Minute

// start runs the program that a variable names in an empty folder, or skips if it names none.
func start(variable string, args ...string) {
	GinkgoHelper()
	program := os.Getenv(variable)
	if program == "" {
		Skip(variable + " is not set")
	}
	dir := GinkgoT().TempDir()
	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, GinkgoWriter, GinkgoWriter
	DeferCleanup(func() {
		stop()
		_ = cmd.Wait() // It was killed.
	})
	Expect(cmd.Start()).To(Succeed())
}
