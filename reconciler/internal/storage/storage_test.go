package storage_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
)

// listing is a bucket with no files, whose listings are what the function yields.
type listing func(folder, prefix string, yield func(string, error) bool)

func (l listing) List(_ context.Context, folder, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) { l(folder, prefix, yield) }
}
func (listing) Stat(context.Context, string) (storage.File, error) {
	return storage.File{}, fs.ErrNotExist
}
func (listing) Read(context.Context, string, int64, int64) ([]byte, error) {
	return nil, fs.ErrNotExist
}
func (listing) Write(context.Context, string, []byte) error { return fs.ErrPermission }

func (l listing) search(ctx context.Context, options map[string]string, folders ...string) lookup.Answer {
	return storage.Answer(ctx, lookup.Query{Options: options, Search: &lookup.Search{JobID: job, Folders: folders}},
		func(context.Context, storage.Location, storage.Options) (storage.Bucket, error) { return l, nil })
}

var _ = Describe("An answer", func() {
	It("is an error for a query that asks for nothing", func() {
		Expect(ask(lookup.Query{})).To(failWith("must have one of"))
	})

	It("says whether an error may be that of storage which Flink has its own way to", func() {
		Expect(ask(lookup.Query{Check: "s3://state/savepoint"}).Remote).To(BeTrue())
		Expect(ask(lookup.Query{Check: "file://host/savepoint"})).
			To(And(failWith("a host"), HaveField("Remote", false)))
	})

	It("lists each folder once, without S3's entropy key, and only for checkpoints", func(ctx context.Context) {
		var listed []string
		bucket := listing(func(folder, prefix string, _ func(string, error) bool) {
			listed = append(listed, folder+"/"+prefix)
		})
		Expect(bucket.search(ctx, map[string]string{"s3.entropy.key": "_entropy_"},
			"s3p://state/_entropy_/a", "s3p://state/a/", "s3://state/b-_entropy_/_entropy_", "gs://state/_entropy_")).
			To(BeZero())
		Expect(listed).To(Equal([]string{"a/chk-", "b-/_entropy_/chk-", "_entropy_/chk-"}))
	})

	It("gives up on a listing that does not end", func(ctx context.Context) {
		endless := listing(func(_, prefix string, yield func(string, error) bool) {
			for i := 0; yield(fmt.Sprint(prefix, i), nil); i++ {
				Expect(i).To(BeNumerically("<", storage.MaxSnapshots))
			}
		})
		Expect(endless.search(ctx, nil, "s3://state/a")).To(failWith("more than 5000"))
	})

	It("does not wait for storage that hangs", func(ctx context.Context) {
		ctx, cancel := context.WithCancelCause(ctx)
		released := make(chan struct{})
		defer close(released)
		stuck := listing(func(string, string, func(string, error) bool) {
			cancel(errors.New("time is up"))
			<-released
		})
		Expect(stuck.search(ctx, nil, "s3://state/a")).To(failWith("time is up"))
	})

	It("has no secret in its error", func(ctx context.Context) {
		refusing := listing(func(_, _ string, yield func(string, error) bool) {
			yield("", errors.New("GET https://store/a?sig=abc\n\tbad key hunter2-long for eu-west-1"))
		})
		options := map[string]string{
			"s3.access-key": "hunter2", "s3.secret-key": "hunter2-long", "s3.region": "eu-west-1",
		}
		Expect(refusing.search(ctx, options, "s3://state/a").Error).
			To(Equal("listing s3://state/a: GET https://store/a?(hidden) bad key (hidden) for eu-west-1"))
	})
})
