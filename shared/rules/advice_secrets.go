package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

func inlineSecret(path, value string) Finding {
	return Finding{
		Rule: InlineSecret, Severity: Warn, Path: path, subject: value,
		Reason: "seems to hold a password or key in plain text",
		Advice: "Keep it in a Secret, and give it to the pods by secretKeyRef or a mount",
	}
}

const exampleRef = flinkconf.SecretRefPrefix + "name/key"

func (c specCase) optionSecrets() Findings {
	var found Findings
	for key, value := range c.spec.Written {
		if triesSecretRef(key, value) || !credential(string(key), value) && !embedsCredential(value) {
			continue
		}
		f := inlineSecret(writtenPath(key), value)
		if flinkconf.CheckSecretRef(key, exampleRef) == nil {
			f.Advice = "Keep the value in a Secret, and write " + flinkconf.SecretRefPrefix + "NAME/KEY in its place"
			if c.spec.Session != nil {
				f.Advice = "Keep the value in a Secret, and set the option on the session cluster, as " + flinkconf.SecretRefPrefix + "NAME/KEY"
			}
		}
		found = append(found, f)
	}
	return found
}

func (c specCase) jobSecrets() Findings {
	job := c.spec.Spec.Job
	if job == nil {
		return nil
	}
	var found Findings
	if embedsCredential(job.JarURI) {
		found = append(found, inlineSecret(jarURIField, job.JarURI))
	}
	for i, arg := range job.Args {
		flagValue := i > 0 && strings.HasPrefix(job.Args[i-1], "-") && !strings.HasPrefix(arg, "-")
		if flagValue && credential(job.Args[i-1], arg) || embedsCredential(arg) {
			found = append(found, inlineSecret(fmt.Sprintf("spec.job.args[%d]", i), arg))
		}
	}
	return found
}

func (c specCase) environmentSecrets() Findings {
	var found Findings
	for _, pod := range c.templates {
		for list, containers := range map[string][]corev1.Container{"containers": pod.Spec.Containers, "initContainers": pod.Spec.InitContainers} {
			for i, container := range containers {
				for j, env := range container.Env {
					if credential(env.Name, env.Value) || embedsCredential(env.Value) {
						found = append(found, inlineSecret(fmt.Sprintf("%s.spec.%s[%d].env[%d].value", pod.path, list, i, j), env.Value))
					}
				}
			}
		}
	}
	return found
}

// credentialEndings end the names of secrets, in lower case and without separators. The list is
// narrower than what Key.Secret hides, since hiding too much costs nothing and a false alarm does.
var credentialEndings = []string{
	"password", "passwd", "passphrase", "secretkey", "secretaccesskey", "accesskeysecret",
	"clientsecret", "apisecret", "apikey", "accountkey", "basicauthuserinfo",
}

// shortestToken tells an access token from the other things that are called tokens.
const shortestToken = 16

// credential reports whether a setting of this name and value is a secret written out.
func credential(name, value string) bool {
	length, named := secretLength(name)
	value = strings.TrimSpace(value)
	return named && len(value) >= length && !standIn.MatchString(value)
}

// secretLength reports whether a name is a secret's, and how long its value then is at least.
func secretLength(name string) (int, bool) {
	letters := strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
	if strings.HasSuffix(letters, "token") {
		return shortestToken, true
	}
	return 1, strings.HasPrefix(name, "fs.azure.account.key.") ||
		slices.ContainsFunc(credentialEndings, func(ending string) bool { return strings.HasSuffix(letters, ending) })
}

// standIn matches what is written where a secret is not: a switch, a variable, a placeholder,
// a reference to a file or a vault, and the JDK's public password for its trust store.
var standIn = regexp.MustCompile(`(?i)^(true|false|null|none|changeit|\?|\*+|%s|<.*>|__\w+__|\$[a-z_]\w*|(/[\w.-]+){2,})$|` +
	`^(\$[{(]|\{\{|(file|env|vault|secret|arn):)`)

var (
	userInfo = regexp.MustCompile(`://[^/\s:@]*:([^/\s]+)@`)
	// assigned is the value after an equals sign. Past a space it needs quotes, or it is a comparison in SQL.
	assigned = regexp.MustCompile(`^(?:\s*'([^']*)|\s*"([^"]*)|([^\s'"&;,]*))`)
)

// reach is how far to either side of an equals sign its name and value are looked for.
const reach = 256

// embedsCredential finds a secret inside text: in a URL, or assigned as in a JVM flag, a JDBC
// address, a JAAS entry or the options of a SQL table.
func embedsCredential(text string) bool {
	for _, match := range userInfo.FindAllStringSubmatch(text, -1) {
		if credential("password", match[1]) {
			return true
		}
	}
	for {
		before, after, found := strings.Cut(text, "=")
		if !found {
			return false
		}
		name := before[max(0, len(before)-reach):]
		// The name alone rules out nearly every sign, at a fraction of the cost of reading the value.
		if _, named := secretLength(name); named {
			if value := assigned.FindStringSubmatch(after[:min(len(after), reach)]); credential(name, value[1]+value[2]+value[3]) {
				return true
			}
		}
		text = after
	}
}
