package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// disk is the pod's own file system, with the job's volumes in it.
type disk struct{}

func (disk) List(ctx context.Context, folder, prefix string) iter.Seq2[string, error] {
	const batch = 1000
	return func(yield func(string, error) bool) {
		dir, err := os.Open("/" + folder)
		if errors.Is(err, fs.ErrNotExist) {
			return
		} else if err != nil {
			yield("", err)
			return
		}
		defer func() { _ = dir.Close() }()

		for {
			names, err := dir.Readdirnames(batch)
			if errors.Is(err, io.EOF) {
				return
			} else if err := errors.Join(err, ctx.Err()); err != nil {
				yield("", err)
				return
			}
			for _, name := range names {
				if strings.HasPrefix(name, prefix) && !yield(name, nil) {
					return
				}
			}
		}
	}
}

func (disk) Stat(_ context.Context, key string) (File, error) {
	info, err := os.Stat("/" + key)
	switch {
	case errors.Is(err, syscall.ENOTDIR): // As below savepoint-1a2b3c-4d5e6f.tar.
		return File{}, fs.ErrNotExist
	case err != nil:
		return File{}, err
	case !info.Mode().IsRegular():
		return File{}, fmt.Errorf("/%s is not a regular file", key)
	}
	return File{Size: info.Size(), Written: info.ModTime()}, nil
}

func (disk) Read(_ context.Context, key string, offset, length int64) ([]byte, error) {
	file, err := os.Open("/" + key)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.NewSectionReader(file, offset, length))
}

func (disk) Write(_ context.Context, key string, data []byte) error {
	dir, name := filepath.Split("/" + key)
	if _, err := makeFolder(filepath.Clean(dir)); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, "."+name+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }() // It is gone if all went well.

	_ = draft.Chmod(0o644) // Some network file systems have no modes.
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), dir+name)
}

// makeFolder gives each folder that it creates the mode and owners of its parent. Flink may run
// as another user than this process, and has to be able to write wherever it could before.
func makeFolder(dir string) (fs.FileInfo, error) {
	if info, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	parent, err := makeFolder(filepath.Dir(dir))
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, parent.Mode().Perm()); errors.Is(err, fs.ErrExist) {
		return os.Stat(dir)
	} else if err != nil {
		return nil, err
	}
	// Each is refused to some users and by some file systems, and is then not needed or not to be had.
	if owners, ok := parent.Sys().(*syscall.Stat_t); ok {
		_ = os.Chown(dir, -1, int(owners.Gid))
		_ = os.Chown(dir, int(owners.Uid), -1)
	}
	_ = os.Chmod(dir, parent.Mode()&(fs.ModePerm|fs.ModeSetgid)|0o700)
	return os.Stat(dir)
}
