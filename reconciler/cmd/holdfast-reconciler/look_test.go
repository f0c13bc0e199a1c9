package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
)

func TestReconciler(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Reconciler")
}

var _ = DescribeTable("look leaves an answer and succeeds",
	func(query string, want OmegaMatcher) {
		file := filepath.Join(GinkgoT().TempDir(), "termination-log")
		GinkgoT().Setenv(lookup.QueryVariable, query)
		cmd := lookupCommand()
		cmd.SetOut(io.Discard)
		cmd.SetArgs([]string{"--answer-file", file})
		Expect(cmd.Execute()).To(Succeed())

		message, err := os.ReadFile(file)
		Expect(err).NotTo(HaveOccurred())
		answer, ok := lookup.DecodeAnswer(string(message))
		Expect(ok).To(BeTrue())
		Expect(answer).To(want)
	},
	Entry("when it finds nothing",
		lookup.Query{Search: &lookup.Search{JobID: "a1b2c3d4e5f60718293a4b5c6d7e8f90"}}.Encode(), BeZero()),
	Entry("when it has no query", "", HaveField("Error", ContainSubstring(lookup.QueryVariable))),
	Entry("when a bucket cannot be opened",
		lookup.Query{History: &lookup.ReadHistory{
			CheckpointDirs: []string{"abfs://state/a"}, Namespace: "shop", Name: "orders",
		}}.Encode(),
		HaveField("Error", ContainSubstring("CONTAINER@ACCOUNT"))),
)
