package decide

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/settings"
	"github.com/holdfast-operator/holdfast/shared/specdiff"
)

const (
	// maxQuoted is how much of another program's message is repeated, in bytes.
	maxQuoted = 512
	// minSecret keeps values such as "1" and "true" from garbling every message.
	minSecret = 5
)

// Scrub makes a message from Flink or Kubernetes fit for a status, an event or a log. It
// hides the spec's secret options and environment values, which exceptions like to quote.
func Scrub(message string, spec *settings.Resolved) string {
	var secrets []string
	for _, value := range secretsOf(spec) {
		secrets = append(secrets, spellings(value)...)
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecret })
	return Shorten(specdiff.Redact(specdiff.Hide(message, secrets)), maxQuoted)
}

// Shorten cuts text to at most limit bytes, and shows that it did.
func Shorten(text string, limit int) string {
	const mark = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}

// assigned matches what follows an equals sign or stands in quotes, as in JVM flags and JAAS.
var assigned = regexp.MustCompile(`="([^"]*)"|='([^']*)'|=([^\s;,&]+)`)

// spellings returns a value, and the parts and forms of it that a message might quote.
func spellings(value string) []string {
	quoted := strconv.Quote(value)
	found := []string{value, quoted[1 : len(quoted)-1]}
	for line := range strings.Lines(value) {
		found = append(found, strings.TrimSpace(line))
	}
	for _, match := range assigned.FindAllStringSubmatch(value, -1) {
		found = append(found, cmp.Or(match[1:]...))
	}
	return found
}

func secretsOf(r *settings.Resolved) []string {
	if r == nil {
		return nil
	}
	var secrets []string
	for key, value := range r.Config {
		if key.Secret() {
			secrets = append(secrets, value)
		}
	}
	cluster := r.Spec
	if r.Session != nil && r.Session.Spec != nil {
		cluster = r.Session.Spec // A session job runs in its cluster's pods.
	}
	for _, template := range cluster.PodTemplates() {
		pod, _ := template.Decode() // One that does not decode was never deployed.
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			for _, variable := range container.Env {
				secrets = append(secrets, variable.Value)
			}
		}
	}
	if r.Spec.Job != nil {
		secrets = append(secrets, secretArgs(r.Spec.Job)...)
	}
	return secrets
}

// secretArgs returns the values of flags that look secret, as in --password X or --token=X.
func secretArgs(job *v1beta1.JobSpec) []string {
	var secrets []string
	for i, arg := range job.Args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(job.Args) {
			value = job.Args[i+1]
		}
		if flinkconf.Key(flag).Secret() {
			secrets = append(secrets, value)
		}
	}
	return secrets
}
