package cloud

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
)

// server is a running object store that has a bucket called "state".
type server struct {
	options storage.Options
	// authority is the bucket's, and schemes are those that lead to it.
	authority string
	schemes   []string
}

func (s *server) root() storage.Location {
	return storage.Location{Scheme: s.schemes[0], Authority: s.authority}
}

func (s *server) put(ctx context.Context, key string, data []byte) error {
	bucket, err := Open(ctx, s.root(), s.options)
	if err != nil {
		return err
	}
	return bucket.Write(ctx, key, data)
}

func (s *server) with(key, value string) storage.Options {
	options := maps.Clone(s.options)
	options[key] = value
	return options
}

// refuses expects each kind of query to fail.
func refuses(ctx context.Context, options storage.Options, dir, words string) {
	GinkgoHelper()
	Expect([]lookup.Answer{
		search(ctx, options, dir), readHistory(ctx, options, dir),
		writeRecord(ctx, options, dir, lookup.Search{JobID: job}),
	}).
		To(HaveEach(HaveField("Error", ContainSubstring(words))))
}

// behavesAsStorage has the specs that every object store must pass.
func behavesAsStorage(s *server) {
	const folder = "a b+c/" + job

	It("finds the newest whole snapshot under each scheme", func(ctx context.Context) {
		metadata, err := os.ReadFile("../testdata/checkpoint-1.20")
		Expect(err).NotTo(HaveOccurred())
		for id, size := range map[uint64]int{9: len(metadata), 10: len(metadata), 11: len(metadata) / 2, 12: 0} {
			binary.BigEndian.PutUint64(metadata[8:], id)
			Expect(s.put(ctx, fmt.Sprintf("%s/chk-%d/_metadata", folder, id), metadata[:size])).To(Succeed())
		}
		Expect(s.put(ctx, folder+"/chk-13/_metadata.tmp", metadata)).To(Succeed())
		Expect(s.put(ctx, folder+"/shared/chk-14/_metadata", metadata)).To(Succeed())

		for _, scheme := range s.schemes {
			path := scheme + "://" + s.authority + "/" + folder
			Expect(search(ctx, s.options, path)).To(And(
				HaveField("Error", ""), HaveField("Newest.Path", path+"/chk-10"),
				HaveField("Newest.CheckpointID", BeEquivalentTo(10)),
				HaveField("Newest.Time.Time", BeTemporally("~", time.Now(), time.Hour)),
			))
		}
	})

	It("finds nothing in a missing folder", func(ctx context.Context) {
		Expect(search(ctx, s.options, s.root().String()+"missing")).To(BeZero())
		Expect(readHistory(ctx, s.options, s.root().String()+"missing")).To(BeZero())
	})

	It("writes and reads a history", func(ctx context.Context) {
		dir := s.root().String()
		Expect(writeRecord(ctx, s.options, dir, lookup.Search{JobID: job})).To(BeZero())
		Expect(readHistory(ctx, s.options, dir)).To(HaveField("Prior.JobID", BeEquivalentTo(job)))
		Expect(writeRecord(ctx, s.options, dir, lookup.Search{JobID: job, Folders: []string{dir + folder}})).
			To(BeZero())
		Expect(readHistory(ctx, s.options, dir)).To(HaveField("Prior.Newest.Path", dir+folder+"/chk-10"))
	})

	It("does not take a missing bucket for an empty one", func(ctx context.Context) {
		dir := strings.Replace(s.root().String(), "state", "missing", 1)
		Expect(search(ctx, s.options, dir).Error).To(ContainSubstring("404"))
		Expect(readHistory(ctx, s.options, dir).Error).To(ContainSubstring("404"))
	})
}

var _ = Describe("SeaweedFS", Ordered, func() {
	s := &server{authority: "state", schemes: []string{"s3", "s3a", "s3p"}}
	BeforeAll(func(ctx context.Context) {
		dir := GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(dir, "s3.json"), []byte(`{"identities": [
			{"name": "flink", "credentials": [{"accessKey": "flink", "secretKey": "flink-secret"}],
			  "actions": ["Admin", "Read", "List", "Write"]},
			{"name": "clerk", "credentials": [{"accessKey": "clerk", "secretKey": "flink-secret"}], "actions": ["List"]}]}`), 0o600)).To(Succeed())
		args := []string{
			"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
			"-master.electionTimeout=100ms", "-master.heartbeatInterval=20ms",
			"-master.volumeSizeLimitMB=8", "-volume.max=64", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
			"-s3", "-s3.config=" + filepath.Join(dir, "s3.json"), "-s3.localSocket=s3.sock", "-s3.port.iceberg=0",
		}
		ports := freePorts(ctx, 8)
		for i, part := range []string{"s3", "master", "volume", "filer"} {
			args = append(args, "-"+part+".port="+ports[2*i], "-"+part+".port.grpc="+ports[2*i+1])
			DeferCleanup(os.RemoveAll, "/tmp/seaweedfs-"+part+"-grpc-"+ports[2*i+1]+".sock") // No flag moves it.
		}
		start("HOLDFAST_TEST_WEED", args...)

		s.options = storage.Options{
			"s3.endpoint": "http://localhost:" + ports[0], "s3.path.style.access": "true", "s3.access-key": "flink",
			"s3.secret-key": "flink-secret",
		}
		blobs, err := openS3(ctx, s.root(), s.options)
		Expect(err).NotTo(HaveOccurred())
		var client *s3.Client
		Expect(blobs.As(&client)).To(BeTrue())
		Eventually(func() error {
			_, err := client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &s.authority})
			return err
		}, startup, "100ms").Should(Succeed())
		Eventually(s.put, startup, "100ms").WithArguments(ctx, "ready", []byte("yes")).Should(Succeed())
	})

	behavesAsStorage(s)
	servesJarsFromS3(s)

	It("fails with a wrong key", func(ctx context.Context) {
		refuses(ctx, s.with("s3.secret-key", "wrong"), "s3://state/a", "SignatureDoesNotMatch")
	})

	It("is reached by endpoint.value", func(ctx context.Context) {
		GinkgoT().Setenv("AWS_ENDPOINT_URL_S3", "http://"+serve(http.NotFound)) // In place of Amazon.
		options := s.with("s3.endpoint.value", s.options["s3.endpoint"])
		delete(options, "s3.endpoint")
		Expect(readHistory(ctx, options, "s3://state")).To(HaveField("Prior.JobID", BeEquivalentTo(job)))
	})

	It("fails with the right to list and not to read", func(ctx context.Context) {
		Expect(readHistory(ctx, s.with("s3.access-key", "clerk"), "s3://state").Error).
			To(ContainSubstring("AccessDenied"))
	})

	It("downloads an object with the endpoint and credentials of the environment", func(ctx context.Context) {
		GinkgoT().Setenv("AWS_ENDPOINT_URL_S3", strings.Replace(s.options["s3.endpoint"], "localhost", "127.0.0.1", 1))
		GinkgoT().Setenv("AWS_ACCESS_KEY_ID", "flink")
		GinkgoT().Setenv("AWS_SECRET_ACCESS_KEY", "flink-secret")
		body, size, err := Download(ctx, storage.Location{Scheme: "s3", Authority: "state", Key: "ready"}, nil)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(body.Close)
		Expect(io.ReadAll(body)).To(And(BeEquivalentTo("yes"), HaveLen(int(size))))
	})

	It("takes credentials from the environment if the options have none", func(ctx context.Context) {
		options := s.with("s3.access-key", "")
		refuses(ctx, options, "s3://state", "credentials")
		GinkgoT().Setenv("AWS_ACCESS_KEY_ID", "flink")
		GinkgoT().Setenv("AWS_SECRET_ACCESS_KEY", "flink-secret")
		Expect(readHistory(ctx, options, "s3://state")).To(HaveField("Prior.JobID", BeEquivalentTo(job)))
	})
})

var _ = Describe("The emulator of Google Cloud Storage", Ordered, func() {
	s := &server{authority: "state", schemes: []string{"gs"}}
	BeforeAll(func(ctx context.Context) {
		port := freePorts(ctx, 1)[0]
		start("HOLDFAST_TEST_GCS_EMULATOR", "start", "--host=127.0.0.1", "--port="+port, "--in-memory",
			"--default-bucket=state")
		s.options = storage.Options{
			"gs.storage.root.url": "http://127.0.0.1:" + port, "gs.auth.type": "UNAUTHENTICATED",
		}
		Eventually(s.put, startup, "100ms").WithArguments(ctx, "ready", []byte("yes")).Should(Succeed())
	})

	behavesAsStorage(s)
})

var _ = Describe("Azurite", Ordered, func() {
	const host = "flink.dfs.storage.test"
	s := &server{authority: "state@" + host, schemes: []string{"abfs", "wasb"}}
	key := base64.StdEncoding.EncodeToString([]byte("flink-secret"))
	var client *container.Client
	BeforeAll(func(ctx context.Context) {
		port := freePorts(ctx, 1)[0]
		GinkgoT().Setenv("AZURITE_ACCOUNTS", "flink:"+key)
		start("HOLDFAST_TEST_AZURITE", "--blobHost=127.0.0.1", "--blobPort="+port, "--inMemoryPersistence",
			"--disableTelemetry", "--skipApiVersionCheck")

		s.options = storage.Options{"fs.azure.abfs.endpoint": "127.0.0.1:" + port, "fs.azure.account.key." + host: key}
		blobs, err := openAzure(ctx, s.root(), s.options)
		Expect(err).NotTo(HaveOccurred())
		Expect(blobs.As(&client)).To(BeTrue())
		Eventually(func() error {
			_, err := client.Create(ctx, nil)
			return err
		}, startup, "100ms").Should(Succeed())
	})

	behavesAsStorage(s)
	servesJarsFromAzure(s, key)

	It("fails with a wrong key", func(ctx context.Context) {
		refuses(ctx, s.with("fs.azure.account.key."+host, "d3Jvbmc="), s.root().String(), "403")
	})

	It("takes a SAS token, and does not repeat it", func(ctx context.Context) {
		signed, err := client.GetSASURL(sas.ContainerPermissions{Read: true, List: true},
			time.Now().Add(time.Hour), nil)
		Expect(err).NotTo(HaveOccurred())
		options := s.with("fs.azure.account.key."+host, "")
		_, options["fs.azure.sas.state."+host], _ = strings.Cut(signed, "?")
		Expect(readHistory(ctx, options, s.root().String())).To(HaveField("Prior.JobID", BeEquivalentTo(job)))
		Expect(writeRecord(ctx, options, s.root().String(), lookup.Search{JobID: job}).Error).
			To(And(ContainSubstring("403"), Not(ContainSubstring("sig="))))
	})
})
