package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/history"
)

// formerFolderTimeout is short, since a job may have moved because that folder's storage has gone.
const formerFolderTimeout = 10 * time.Second

var errEmpty = errors.New("it is damaged: the file is empty")

// checkName keeps a name from leading out of its folder.
func checkName(namespace, name string) error {
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%q and %q are not the namespace and name of a resource", namespace, name)
	}
	return nil
}

func (s *store) write(ctx context.Context, q lookup.Write) error {
	if err := s.writeRecord(ctx, q.CheckpointDir, q.Entry, q.Record); err != nil || q.MovedFrom == "" {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, formerFolderTimeout)
	defer cancel()
	q.Record.SeeAlso = q.CheckpointDir
	_ = s.writeRecord(ctx, q.MovedFrom, q.Entry, q.Record) // The job no longer needs that folder, or any right to it.
	return nil
}

// writeRecord refuses a record that could not be read back.
func (s *store) writeRecord(ctx context.Context, dir, entry string, r history.Record) error {
	data := r.Encode()
	if len(data) > history.MaxSize {
		return fmt.Errorf("the record would be larger than %d bytes", history.MaxSize)
	}
	if err := errors.Join(checkName(r.Namespace, r.Name), s.check(r)); err != nil {
		return err
	}
	at, bucket, err := s.locate(ctx, lookup.Place{CheckpointDir: dir, Namespace: r.Namespace, Name: r.Name}.File(entry))
	if err != nil {
		return err
	}
	if err := bucket.Write(ctx, at.Key, data); err != nil {
		return fmt.Errorf("writing %s: %w", at, err)
	}
	return nil
}

// readRecord returns a record or a marker of a history, and when it was written. It returns nil if there is none.
func (s *store) readRecord(ctx context.Context, of lookup.Place, path string) (*history.Record, time.Time, error) {
	at, bucket, err := s.locate(ctx, path)
	if err != nil {
		return nil, time.Time{}, err
	}
	var data []byte
	file, err := bucket.Stat(ctx, at.Key)
	if err == nil && file.Size > 0 {
		data, err = bucket.Read(ctx, at.Key, 0, history.MaxSize+1)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, time.Time{}, nil
	} else if err != nil {
		return nil, time.Time{}, fmt.Errorf("reading %s: %w", at, err)
	}

	r, err := history.DecodeRecord(data)
	switch {
	case len(data) == 0:
		err = errEmpty
	case err != nil:
	case r.Namespace != of.Namespace || r.Name != of.Name:
		err = fmt.Errorf("it is that of %q in %q", r.Name, r.Namespace)
	default:
		err = s.check(r)
	}
	if err != nil {
		return nil, time.Time{}, fmt.Errorf("%s cannot be used: %w", at, err)
	}
	return &r, file.Written, nil
}

func (s *store) check(r history.Record) error {
	for _, path := range slices.Concat(r.Folders, r.SavepointDirs) {
		if _, err := parseLocation(path, s.options); err != nil {
			return err
		}
	}
	return r.Check()
}
