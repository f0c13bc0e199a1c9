package storage_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
)

func TestStorage(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Storage")
}

const (
	job      v1beta1.JobID = "a1b2c3d4e5f60718293a4b5c6d7e8f90"
	otherJob v1beta1.JobID = "ffeeddccbbaa99887766554433221100"

	folder = "checkpoints/" + string(job)
)

func minute(n int) time.Time { return time.Date(2026, 1, 1, 0, n, 0, 0, time.UTC).Local() }

// recorded returns a metadata file that Flink wrote.
func recorded(name string) []byte {
	GinkgoHelper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	Expect(err).NotTo(HaveOccurred())
	return data
}

// volume is a temporary folder.
type volume string

func newVolume() volume { return volume(GinkgoT().TempDir()) }

func (v volume) path(name string) string { return filepath.Join(string(v), name) }

// uri is a path as users write it, and reported as Flink does.
func (v volume) uri(name string) string      { return "file://" + v.path(name) }
func (v volume) reported(name string) string { return "file:" + v.path(name) }

func (v volume) write(name string, data []byte) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(v.path(name)), 0o755)).To(Succeed())
	Expect(os.WriteFile(v.path(name), data, 0o644)).To(Succeed())
}

// snapshot completes one in a folder.
func (v volume) snapshot(name string, id uint64, written time.Time) {
	GinkgoHelper()
	data := recorded("checkpoint-1.20")
	binary.BigEndian.PutUint64(data[8:], id)
	v.write(name+"/_metadata", data)
	Expect(os.Chtimes(v.path(name+"/_metadata"), written, written)).To(Succeed())
}

// savepoint completes one in a folder, at the minute of its id. action is what the job does after it.
func (v volume) savepoint(name string, id uint8, action string) {
	GinkgoHelper()
	data := fmt.Appendf(bytes.TrimSuffix(recorded("savepoint-1.20"), []byte("\x07SUSPEND")), "%c%s",
		len(action), action)
	binary.BigEndian.PutUint64(data[8:], uint64(id))
	v.write(name+"/_metadata", data)
	Expect(os.Chtimes(v.path(name+"/_metadata"), minute(int(id)), minute(int(id)))).To(Succeed())
}

func (v volume) search() lookup.Search {
	return lookup.Search{JobID: job, Folders: []string{v.uri(folder)}, SavepointDirs: []string{v.uri("savepoints")}}
}

func recordOf(where lookup.Search) history.Record {
	return history.Record{
		Version: history.Version, Namespace: "shop", Name: "orders",
		JobID: where.JobID, Folders: where.Folders, SavepointDirs: where.SavepointDirs,
	}
}

// record adds to the history in the volume.
func (v volume) record(r history.Record) lookup.Answer {
	return ask(lookup.Query{Write: &lookup.Write{CheckpointDir: v.uri("checkpoints"), Entry: "entry", Record: r}})
}

func (v volume) history() *lookup.ReadHistory {
	return &lookup.ReadHistory{Namespace: "shop", Name: "orders", CheckpointDirs: []string{v.uri("checkpoints")}}
}

func ask(q lookup.Query) lookup.Answer {
	return storage.Answer(context.Background(), q, func(
		context.Context, storage.Location, storage.Options,
	) (storage.Bucket, error) {
		return nil, errors.New("no object store here")
	})
}

// failWith matches an answer that is an error and nothing else.
func failWith(words string) OmegaMatcher {
	return And(HaveField("Error", ContainSubstring(words)),
		Satisfy(func(a lookup.Answer) bool { return a == lookup.Answer{Error: a.Error, Remote: a.Remote} }))
}
