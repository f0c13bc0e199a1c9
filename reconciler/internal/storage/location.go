package storage

import (
	"fmt"
	"path"
	"strings"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

const (
	schemeFile = "file"
	// entropyOption names a part of S3 paths that Flink makes random for data files, and leaves out for metadata.
	entropyOption = "s3.entropy.key"
)

// Location is a file or folder. Flink's paths are not URLs: nothing in them is escaped.
type Location struct {
	// Scheme is in lower case.
	Scheme    string
	Authority string
	Key       string
}

func parseLocation(text string, options Options) (Location, error) {
	if !plan.Readable(text) {
		return Location{}, fmt.Errorf("%q is not an absolute path with a scheme", text)
	}
	scheme, rest, _ := strings.Cut(text, ":")
	at := Location{Scheme: strings.ToLower(scheme)}
	if after, found := strings.CutPrefix(rest, "//"); found {
		at.Authority, rest, _ = strings.Cut(after, "/")
	}

	switch beforeAt := text[:max(0, strings.LastIndex(text, "@"))]; {
	case strings.Contains(at.Authority, ":") && len(beforeAt) > len(scheme+"://")+strings.Index(at.Authority, ":"):
		return Location{}, fmt.Errorf(
			"a path under %s:// has a password in it: give credentials as options or in the environment", at.Scheme)
	case at.Scheme == schemeFile && at.Authority != "":
		return Location{}, fmt.Errorf("%q names a host: a local path begins with file:///", text)
	case at.Scheme != schemeFile && at.Authority == "" && !lookup.NeedsFlink(text): // Hadoop has a default.
		return Location{}, fmt.Errorf("%q names no bucket", text)
	}
	if strings.HasPrefix(at.Scheme, "s3") {
		rest = strings.Replace(rest, options[entropyOption], "", 1)
	}
	return at.join(rest), nil
}

func (l Location) join(names ...string) Location {
	l.Key = path.Join("/", l.Key, path.Join(names...))[1:]
	return l
}

// String spells the location as Flink does in its own reports.
func (l Location) String() string {
	if l.Authority == "" {
		return l.Scheme + ":/" + l.Key
	}
	return l.Scheme + "://" + l.Authority + "/" + l.Key
}
