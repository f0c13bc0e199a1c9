package model_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
)

var _ = It("The plugin's model answers each case as the plugin does", func() {
	const record = "file:///cp/_holdfast/1/start.json"
	text, err := os.ReadFile("../../../reconciler/plugin/cases.csv")
	Expect(err).NotTo(HaveOccurred())
	table := csv.NewReader(strings.NewReader(string(text)))
	table.Comment, table.TrimLeadingSpace = '#', true
	cases, err := table.ReadAll()
	Expect(cases, err).NotTo(BeEmpty())

	for _, c := range cases {
		guarding, recordedBy, checkpoint, from, answer, recorded := c[0], c[1], c[2], c[3], c[4], c[5]
		storage := &model.Storage{}
		storage.Put(model.Snapshot{Path: "file:///savepoint"})
		jobManager := func(guarding, from string) *model.JobManager {
			file := "holdfast.start.checkpoints: file:/cp/job\n"
			if guarding == "true" {
				file += fmt.Sprintln("holdfast.start.record:", record)
			}
			if from != "empty" {
				from = "file:///" + from
			}
			file += fmt.Sprintln("holdfast.start.from:", from)
			config, err := model.LoadConfig(map[string]string{"flink-conf.yaml": file})
			Expect(err).NotTo(HaveOccurred())
			return model.NewCluster("counter", storage, model.Timing{}).
				StartJobManager(time.Time{}, "", config, model.Release{})
		}
		m := jobManager(guarding, from)
		earlier := map[string]*model.JobManager{"this": m, "another": jobManager("true", "empty")}
		if first := earlier[recordedBy]; first != nil {
			first.Plugin.Ask()
		}
		if checkpoint == "true" {
			storage.Put(model.Snapshot{Path: "file:///cp/job/chk-3"})
		}

		source, failure := m.Plugin.Ask()
		wording := map[string]string{"refused": "holdfast-restore-guard", "not found": "Cannot find"}
		if words, fails := wording[answer]; fails {
			Expect(failure).To(ContainSubstring(words), "%q", c)
		} else {
			Expect(source.Path).To(HaveSuffix("/"+answer), "%q", c)
		}
		Expect(strconv.FormatBool(storage.Recorded(record))).To(Equal(recorded), "%q", c)
	}
})
