package cloud

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
)

// directoryBucket plays a bucket of S3 Express, which lists only whole folders, and in no order.
type directoryBucket struct {
	mutex   sync.Mutex
	objects map[string][]byte
}

func (d *directoryBucket) serve(w http.ResponseWriter, r *http.Request) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	_, key, _ := strings.Cut(r.URL.Path[1:], "/")
	switch query := r.URL.Query(); {
	case query.Has("session"):
		fmt.Fprint(w,
			"<CreateSessionResult><Credentials><AccessKeyId>a</AccessKeyId><SecretAccessKey>b</SecretAccessKey>"+
				"<SessionToken>c</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>"+
				"</CreateSessionResult>")
	case query.Has("list-type"):
		d.list(w, query.Get("prefix"))
	case r.Method == http.MethodPut:
		d.objects[key], _ = io.ReadAll(r.Body)
	default:
		http.ServeContent(w, r, key, time.Unix(1e9, 0), bytes.NewReader(d.objects[key]))
	}
}

func (d *directoryBucket) list(w http.ResponseWriter, prefix string) {
	if prefix != "" && !strings.HasSuffix(prefix, "/") {
		http.Error(w, "<Error><Code>InvalidRequest</Code></Error>", http.StatusBadRequest)
		return
	}
	fmt.Fprint(w, "<ListBucketResult>")
	for key, data := range d.objects {
		rest, below := strings.CutPrefix(key, prefix)
		switch name, _, isFolder := strings.Cut(rest, "/"); {
		case !below:
		case isFolder:
			fmt.Fprintf(w, "<CommonPrefixes><Prefix>%s%s/</Prefix></CommonPrefixes>", prefix, name)
		default:
			fmt.Fprintf(w,
				"<Contents><Key>%s</Key><Size>%d</Size><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>",
				key, len(data))
		}
	}
	fmt.Fprint(w, "</ListBucketResult>")
}

var _ = DescribeTable("S3 Express gives back a record, and only the job's own snapshots",
	func(ctx context.Context, name string) {
		checkpoint, err := os.ReadFile("../testdata/checkpoint-1.20")
		Expect(err).NotTo(HaveOccurred())
		savepoint, err := os.ReadFile("../testdata/savepoint-1.20")
		Expect(err).NotTo(HaveOccurred())
		savepoint[8] = 1 // Its id is now far above the checkpoint's.
		bucket := &directoryBucket{objects: map[string][]byte{
			job + "/chk-1/_metadata": checkpoint, job + "/chk-1/_metadata.tmp": nil, job + "/chk-2/part": nil,
			"savepoint-ffeedd-0123456789ab/_metadata": savepoint,
		}}
		dir, options := "s3://"+name, optionsFor(serve(bucket.serve))
		options["s3.endpoint.region"] = "us-east-1"

		Expect(readHistory(ctx, options, dir)).To(BeZero())
		where := lookup.Search{JobID: job, Folders: []string{dir + "/" + job}, SavepointDirs: []string{dir}}
		Expect(writeRecord(ctx, options, dir, where)).To(BeZero())
		Expect(readHistory(ctx, options, dir)).
			To(And(HaveField("Error", ""), HaveField("Prior.Newest.Path", dir+"/"+job+"/chk-1")))
	},
	Entry("in a bucket", "state--use1-az4--x-s3"),
	Entry("through an access point", "state--use1-az4--xa-s3"),
)
