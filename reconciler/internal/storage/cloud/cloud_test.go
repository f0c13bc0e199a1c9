package cloud

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
)

// optionsFor sends every kind of storage to one host.
func optionsFor(host string) storage.Options {
	return storage.Options{
		"s3.endpoint": "http://" + host, "s3.access-key": "flink", "s3.secret-key": "flink-secret",
		"gs.storage.root.url": "http://" + host, "gs.auth.type": "UNAUTHENTICATED",
		"fs.azure.abfs.endpoint": host, "fs.azure.account.key": "c2VjcmV0",
	}
}

var _ = Describe("Open", func() {
	It("knows every scheme that the reconciler reads without Flink", func(ctx context.Context) {
		options := optionsFor(serve(http.NotFound))
		for _, scheme := range lookup.BuiltInSchemes {
			at := storage.Location{Scheme: scheme, Authority: "state"}
			if strings.HasPrefix(scheme, "wasb") || strings.HasPrefix(scheme, "abfs") {
				at.Authority += "@flink.storage.test"
			}
			if scheme != "file" {
				Expect(Open(ctx, at, options)).NotTo(BeNil(), scheme)
			}
		}
	})

	for _, dir := range []string{"s3://state/a", "gs://state/a", "abfs://state@flink.storage.test/a"} {
		for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
			It(fmt.Sprintf("does not take a %d from %s for an empty folder", status, dir), func(ctx context.Context) {
				host := serve(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
				refuses(ctx, optionsFor(host), dir, fmt.Sprint(status))
			})
		}
	}
})

var _ = Describe("S3", func() {
	DescribeTable("reads Flink's options",
		func(scheme string, options storage.Options, want s3Settings) {
			Expect(s3SettingsOf(storage.Location{Scheme: scheme, Authority: "state"}, options)).To(Equal(want))
		},
		Entry("with dashes", "s3", storage.Options{
			"s3.access-key": "a", "s3.secret-key": "b", "s3.path-style-access": "TRUE", "s3.region": "r",
		},
			s3Settings{AccessKey: "a", SecretKey: "b", PathStyle: true, Region: "r"}),
		Entry("with dots", "s3p", storage.Options{
			"s3.access.key": "a", "s3.secret.key": "b", "s3.path.style.access": "true", "s3.endpoint.region": "r",
		},
			s3Settings{AccessKey: "a", SecretKey: "b", PathStyle: true, Region: "r"}),
		Entry("of Hadoop", "s3a",
			storage.Options{"fs.s3a.session.token": "t", "s3a.endpoint": "minio:9000", "presto.s3.access-key": "a"},
			s3Settings{SessionToken: "t", Endpoint: "https://minio:9000"}),
		Entry("of Presto", "s3p", storage.Options{
			"presto.s3.endpoint": "minio:9000", "presto.s3.ssl.enabled": "false", "fs.s3a.access.key": "a",
		},
			s3Settings{Endpoint: "http://minio:9000"}),
		Entry("with endpoint.value", "s3",
			storage.Options{"s3.endpoint.value": "minio:9000", "s3.endpoint.region": "r"},
			s3Settings{Endpoint: "https://minio:9000", Region: "r"}),
		Entry("which wins over endpoint", "s3a", storage.Options{"fs.s3a.endpoint": "old", "s3.endpoint.value": "new"},
			s3Settings{Endpoint: "https://new"}),
		Entry("but not over a bucket's", "s3a",
			storage.Options{"s3.bucket.state.endpoint": "own", "s3a.endpoint.value": "all"},
			s3Settings{Endpoint: "https://own"}),
		Entry("and which Presto does not read", "s3p", storage.Options{"s3.endpoint.value": "minio:9000"},
			s3Settings{}),
		Entry("of one bucket", "s3", storage.Options{
			"s3.access-key": "all", "fs.s3a.bucket.state.access.key": "a", "s3.bucket.lake.secret.key": "b",
		},
			s3Settings{AccessKey: "a"}),
	)

	It("follows a bucket to its region, and writes without the newer checksums", func(ctx context.Context) {
		written := make(chan http.Header, 1)
		host := serve(func(w http.ResponseWriter, r *http.Request) {
			if !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
				w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
				w.WriteHeader(http.StatusMovedPermanently)
				return
			}
			written <- r.Header
		})
		Expect(writeRecord(ctx, optionsFor(host), "s3://state", lookup.Search{JobID: job})).To(BeZero())
		Expect(written).To(Receive(Not(HaveKey(ContainSubstring("Checksum")))))
	})

	It("reads a listing to its last page", func(ctx context.Context) {
		host := serve(func(w http.ResponseWriter, r *http.Request) {
			page := "<IsTruncated>true</IsTruncated><NextContinuationToken>2</NextContinuationToken>"
			if r.URL.Query().Get("continuation-token") == "2" {
				page = "<Contents><Key>a/chk-2</Key><Size>0</Size>" +
					"<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>" +
					"<CommonPrefixes><Prefix>a/chk-2/</Prefix></CommonPrefixes>"
			}
			fmt.Fprint(w, "<ListBucketResult>"+page+"</ListBucketResult>")
		})
		bucket, err := Open(ctx, storage.Location{Scheme: "s3", Authority: "state"}, optionsFor(host))
		Expect(err).NotTo(HaveOccurred())
		Expect(bucket.List(ctx, "a", "chk-")).To(And(HaveLen(1), HaveKeyWithValue("chk-2", BeNil())))
	})
})

var _ = Describe("Azure", func() {
	const host = "flink.dfs.core.windows.net"
	DescribeTable("reads Flink's options",
		func(options storage.Options, key, token string) {
			GinkgoT().Setenv("AZURE_STORAGE_KEY", "environment")
			s, err := azureSettingsOf(storage.Location{Scheme: "abfs", Authority: "state@" + host}, options)
			Expect(err).NotTo(HaveOccurred())
			Expect([]string{s.URL.String(), s.Account, s.Key, s.SAS}).
				To(Equal([]string{"https://flink.blob.core.windows.net/state", "flink", key, token}))
		},
		Entry("for the account's key",
			storage.Options{"fs.azure.account.key." + host: "a", "fs.azure.account.key": "b"}, "a", ""),
		Entry("and not for another's", storage.Options{"fs.azure.account.key.lake.dfs.core.windows.net": "a"},
			"environment", ""),
		Entry("for a key with the short prefix",
			storage.Options{"azure.account.key." + host: "a", "fs.azure.account.key": "b"}, "a", ""),
		Entry("for a token with the short prefix", storage.Options{"azure.sas.state." + host: "sig=a"}, "", "sig=a"),
		Entry("for a token", storage.Options{"fs.azure.sas.fixed.token." + host: "sig=a"}, "", "sig=a"),
	)

	It("refuses what it would misread", func(ctx context.Context) {
		options := optionsFor(serve(http.NotFound))
		refuses(ctx, options, "abfs://state/a", "CONTAINER@ACCOUNT")
		refuses(ctx, options, "abfs://state@flink.storage.test/100%", "characters")
	})

	It("shows the pod's identity only to Azure", func() {
		s, err := azureSettingsOf(storage.Location{Scheme: "abfss", Authority: "state@flink.storage.test"}, nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(s.client()).Error().To(MatchError(ContainSubstring("not one of Azure's hosts")))
	})
})
