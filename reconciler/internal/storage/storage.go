// Package storage answers the queries of package lookup from a job's checkpoint storage.
//
// It knows how Flink lays out snapshots, and reaches them through a [Bucket]. Only the local
// file system is built in: the object stores, whose libraries are large, are in package cloud,
// and package flinkfs reaches any storage through Flink.
package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/redact"
)

// TimeLimit is how long a query may take.
const TimeLimit = time.Minute

// Bucket is a file system, or a bucket of an object store. A key is a path from its root, with
// no slash at either end. It is safe for concurrent use.
type Bucket interface {
	// List yields the names of the folders in a folder that begin with prefix, and may yield
	// those of files. A missing folder has none.
	List(ctx context.Context, folder, prefix string) iter.Seq2[string, error]
	// Stat fails with [io/fs.ErrNotExist] only if the bucket is there and the file is not.
	Stat(ctx context.Context, key string) (File, error)
	// Read returns at most length bytes of a file, from an offset within it.
	Read(ctx context.Context, key string, offset, length int64) ([]byte, error)
	// Write creates a small file and its folders. A reader sees all of it, or none, or an empty file.
	Write(ctx context.Context, key string, data []byte) error
}

// File describes a file in a bucket.
type File struct {
	Size    int64
	Written time.Time
}

// Options are a job's file system options, under Flink's keys.
type Options map[string]string

// Opener opens the bucket of a location that is not on the local file system.
type Opener func(context.Context, Location, Options) (Bucket, error)

// Answer carries out a query. It returns within [TimeLimit] even if storage hangs.
func Answer(ctx context.Context, query lookup.Query, open Opener) lookup.Answer {
	ctx, cancel := context.WithTimeoutCause(ctx, TimeLimit, fmt.Errorf("storage did not answer within %s", TimeLimit))
	defer cancel()

	answered := make(chan lookup.Answer, 1)
	go func() { // A call to a file system cannot be cancelled.
		s := &store{options: query.Options, open: open, buckets: map[Location]Bucket{}}
		answer, err := s.answer(ctx, query)
		if err != nil {
			answer = lookup.Answer{Error: s.options.scrub(cmp.Or(context.Cause(ctx), err).Error()), Remote: s.remote}
		}
		answered <- answer
	}()
	select {
	case answer := <-answered:
		return answer
	case <-ctx.Done():
		return lookup.Answer{Error: context.Cause(ctx).Error(), Remote: true}
	}
}

// store is all the storage that one job's options give access to.
type store struct {
	options Options
	open    Opener
	buckets map[Location]Bucket
	// remote is set once a location has not been on the local file system.
	remote bool
}

func (s *store) answer(ctx context.Context, q lookup.Query) (answer lookup.Answer, err error) {
	switch {
	case q.Write != nil:
		return answer, s.write(ctx, *q.Write)
	case q.Check != "":
		answer.Named, err = s.snapshotAt(ctx, q.Check)
		return answer, err
	case q.Search != nil:
		found, err := s.search(ctx, *q.Search)
		if answer = summarize(found, *q.Search); err != nil {
			return answer, err
		}
	case q.History == nil:
		return answer, errors.New("a query must have one of search, history, write and check")
	}
	if q.History != nil {
		answer.Prior, err = s.readHistory(ctx, *q.History)
		answer.Named = s.peek(ctx, q.History.Source)
	}
	return answer, err
}

// locate parses a path and opens its bucket.
func (s *store) locate(ctx context.Context, path string) (Location, Bucket, error) {
	at, err := parseLocation(path, s.options)
	if err != nil {
		return Location{}, nil, err
	}
	if at.Scheme == schemeFile {
		return at, disk{}, nil
	}
	s.remote = true
	root := Location{Scheme: at.Scheme, Authority: at.Authority}
	if s.buckets[root] == nil {
		bucket, err := s.open(ctx, root, s.options)
		if err != nil {
			return Location{}, nil, fmt.Errorf("opening %s: %w", root, err)
		}
		s.buckets[root] = bucket
	}
	return at, s.buckets[root], nil
}

// scrub puts a message on one line, and hides the options that are not known to be harmless.
func (o Options) scrub(message string) string {
	var filter redact.Filter
	for key, value := range o {
		filter.Add(value, redact.HarmlessOption(flinkconf.Key(key), value))
	}
	return strings.Join(strings.Fields(filter.Apply(message)), " ")
}
