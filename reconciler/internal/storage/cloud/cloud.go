// Package cloud opens buckets of S3, Google Cloud Storage and Azure Storage as Flink's file
// systems would, given the same options and environment.
//
// Its libraries take long to compile, so only the program itself imports it.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"

	"gocloud.dev/blob"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage"
)

// attempts is how often a request is made. It is low, so that the answer has the cause of a
// failure and not just the time limit. The reconciler asks again.
const attempts = 3

// Open is a [storage.Opener].
func Open(ctx context.Context, at storage.Location, options storage.Options) (storage.Bucket, error) {
	b, err := open(ctx, at, options)
	if err != nil {
		return nil, err
	}
	return b, nil
}

func open(ctx context.Context, at storage.Location, options storage.Options) (b bucket, err error) {
	switch at.Scheme {
	case "s3", "s3a", "s3p":
		b.blobs, err = openS3(ctx, at, options)
		b.wholeFolders = isExpress(at.Authority)
	case "gs":
		b.blobs, err = openGCS(ctx, at, options)
	case "wasb", "wasbs", "abfs", "abfss":
		b.blobs, err = openAzure(ctx, at, options)
		b.escaped = `\"#%?`
	default:
		err = fmt.Errorf("only Flink has a file system for this scheme: %w", errors.ErrUnsupported)
	}
	return b, err
}

// first returns the value of the first of some options that is set.
func first(options storage.Options, keys ...string) string {
	for _, key := range keys {
		if value := strings.TrimSpace(options[key]); value != "" {
			return value
		}
	}
	return ""
}

// bucket learns what exists from listings alone. The drivers' code for "not found" also stands
// for a missing bucket, a refusal or an unknown host, none of which may pass for an empty folder.
type bucket struct {
	blobs *blob.Bucket
	// escaped are the characters that the driver rewrites in a key, and Flink does not.
	escaped string
	// wholeFolders is set for a store that cannot list by a part of a name.
	wholeFolders bool
}

func (b bucket) List(ctx context.Context, folder, prefix string) iter.Seq2[string, error] {
	if folder != "" {
		folder += "/"
	}
	return func(yield func(string, error) bool) {
		for entry, err := range b.entries(ctx, folder+prefix) {
			if err != nil {
				yield("", err)
				return
			}
			// Hadoop leaves an empty object of the same name beside a folder.
			if entry.IsDir && !yield(path.Base(entry.Key), nil) {
				return
			}
		}
	}
}

func (b bucket) Stat(ctx context.Context, key string) (storage.File, error) {
	for entry, err := range b.entries(ctx, key) {
		if err != nil {
			return storage.File{}, err
		}
		if entry.Key == key {
			return storage.File{Size: entry.Size, Written: entry.ModTime}, nil
		}
	}
	return storage.File{}, fs.ErrNotExist
}

func (b bucket) Read(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	reader, err := b.blobs.NewRangeReader(ctx, key, offset, length, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	return io.ReadAll(io.LimitReader(reader, length))
}

func (b bucket) Write(ctx context.Context, key string, data []byte) error {
	if err := b.check(key); err != nil {
		return err
	}
	return b.blobs.WriteAll(ctx, key, data,
		&blob.WriterOptions{ContentType: "application/json", CacheControl: "no-store"})
}

// entries yields the files and folders whose keys begin with prefix, and descends into none.
func (b bucket) entries(ctx context.Context, prefix string) iter.Seq2[*blob.ListObject, error] {
	return func(yield func(*blob.ListObject, error) bool) {
		if err := b.check(prefix); err != nil {
			yield(nil, err)
			return
		}
		asked := prefix
		if b.wholeFolders {
			asked, _ = path.Split(prefix)
		}
		listing := b.blobs.List(&blob.ListOptions{Prefix: asked, Delimiter: "/"})
		for {
			entry, err := listing.Next(ctx)
			if b.wholeFolders && err == nil && !strings.HasPrefix(entry.Key, prefix) {
				continue
			}
			// Only the bare io.EOF is the end. One that is wrapped is a connection that broke.
			if err == io.EOF || !yield(entry, err) || err != nil { //nolint:errorlint // See above.
				return
			}
		}
	}
}

func (b bucket) check(key string) error {
	if strings.ContainsAny(key, b.escaped) {
		return fmt.Errorf("a path in this storage cannot have any of the characters %s", b.escaped)
	}
	return nil
}
