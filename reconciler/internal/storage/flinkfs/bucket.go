package flinkfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage"
)

// Open is a [storage.Opener].
func (s *Server) Open(_ context.Context, at storage.Location, _ storage.Options) (storage.Bucket, error) {
	return bucket{server: s, root: at}, nil
}

type bucket struct {
	server *Server
	root   storage.Location
}

func (b bucket) call(ctx context.Context, request, key string, values ...string) ([]string, error) {
	b.root.Key = key
	return b.server.call(ctx, request, append([]string{b.root.String()}, values...)...)
}

func (b bucket) List(ctx context.Context, folder, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		names, err := b.call(ctx, "list", folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield("", err)
		}
		for _, name := range names {
			if strings.HasPrefix(name, prefix) && !yield(name, nil) {
				return
			}
		}
	}
}

func (b bucket) Stat(ctx context.Context, key string) (file storage.File, _ error) {
	reply, err := b.call(ctx, "stat", key)
	if err != nil {
		return file, err
	}
	var millis int64
	if _, err := fmt.Sscan(strings.Join(reply, " "), &file.Size, &millis); err != nil {
		return file, fmt.Errorf("reading a file's size and time: %w", err)
	}
	file.Written = time.UnixMilli(millis)
	return file, nil
}

func (b bucket) Read(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	reply, err := b.call(ctx, "read", key, strconv.FormatInt(offset, 10), strconv.FormatInt(length, 10))
	return []byte(strings.Join(reply, "")), err
}

func (b bucket) Write(ctx context.Context, key string, data []byte) error {
	_, err := b.call(ctx, "write", key, string(data))
	return err
}
