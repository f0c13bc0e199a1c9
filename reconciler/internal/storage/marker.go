package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// maxMarker is the size of the largest marker or run record, in bytes.
const maxMarker = 64 << 10

var errEmpty = errors.New("it is damaged: the file is empty")

// locateIn returns a file or folder below the place's checkpoint folder.
func (s *store) locateIn(ctx context.Context, place lookup.Place, name string) (Location, Bucket, error) {
	if len(validation.IsDNS1123Label(place.Namespace))+len(validation.IsDNS1123Subdomain(place.Name)) > 0 {
		return Location{}, nil, fmt.Errorf("%q and %q are not the namespace and name of a resource", place.Namespace,
			place.Name)
	}
	dir, bucket, err := s.locate(ctx, place.CheckpointDir)
	return dir.join(name), bucket, err
}

func (s *store) writeMarker(ctx context.Context, q lookup.Marker) error {
	at, bucket, err := s.locateIn(ctx, q.Place, q.MarkerFile())
	if err != nil {
		return err
	}
	if err := s.replaceMarker(ctx, bucket, at.Key, q.Stored()); err != nil {
		return fmt.Errorf("writing %s: %w", at, err)
	}
	return nil
}

// replaceMarker refuses a marker that could not be read back.
func (s *store) replaceMarker(ctx context.Context, bucket Bucket, key string, m lookup.StoredMarker) error {
	if err := s.check(m); err != nil {
		return err
	}
	data := m.Encode()
	if len(data) > maxMarker {
		return fmt.Errorf("it would be larger than %d bytes", maxMarker)
	}
	return bucket.Replace(ctx, key, data)
}

// readMarker returns a marker or a run record, and when it was written. It returns nil if there is none.
func (s *store) readMarker(
	ctx context.Context, place lookup.Place, name string,
) (*lookup.StoredMarker, time.Time, error) {
	at, bucket, err := s.locateIn(ctx, place, name)
	if err != nil {
		return nil, time.Time{}, err
	}
	var data []byte
	file, err := bucket.Stat(ctx, at.Key)
	if err == nil && file.Size > 0 {
		data, err = bucket.Read(ctx, at.Key, 0, maxMarker+1)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, time.Time{}, nil
	} else if err != nil {
		return nil, time.Time{}, fmt.Errorf("reading %s: %w", at, err)
	}

	m, err := s.decodeMarker(data, place)
	if err != nil {
		return nil, time.Time{}, fmt.Errorf("the marker %s cannot be used: %w", at, err)
	}
	return &m, file.Written, nil
}

func (s *store) decodeMarker(data []byte, place lookup.Place) (m lookup.StoredMarker, _ error) {
	if len(data) > maxMarker {
		return m, fmt.Errorf("it is larger than %d bytes", maxMarker)
	}
	switch err := json.Unmarshal(data, &m); {
	case len(data) == 0:
		return m, errEmpty
	case m.Version > lookup.MarkerVersion:
		return m, fmt.Errorf("it has version %d, from a newer release of Holdfast", m.Version)
	case err != nil:
		return m, fmt.Errorf("it is damaged: %w", err)
	case m.Version != lookup.MarkerVersion:
		return m, errors.New("it has no version")
	case m.Namespace != place.Namespace || m.Name != place.Name:
		return m, fmt.Errorf("it is that of %q in %q", m.Name, m.Namespace)
	}
	return m, s.check(m)
}

func (s *store) check(m lookup.StoredMarker) error {
	if err := checkJobID(m.JobID); err != nil {
		return err
	}
	for _, path := range slices.Concat(m.Folders, m.SavepointDirs) {
		if _, err := parseLocation(path, s.options); err != nil {
			return err
		}
	}
	if m.Base == nil {
		return nil
	}
	// The base goes into a status, which the API server would refuse.
	kinds := []v1beta1.RestorePointKind{"", v1beta1.RestorePointCheckpoint, v1beta1.RestorePointSavepoint}
	if m.Base.Path == "" || !slices.Contains(kinds, m.Base.Kind) ||
		m.Base.JobID != "" && checkJobID(m.Base.JobID) != nil {
		return errors.New("its base is not a restore point")
	}
	return nil
}
