package specdiff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// Hidden stands for a value that may be a secret.
const Hidden = "(hidden)"

var (
	urlPassword = regexp.MustCompile(`://[^/\s:@]*:\S*@`)
	// A web address can carry a token as its user. Under other schemes, such as abfs, that is a container.
	urlToken = regexp.MustCompile(`(?i)(https?://)[^/\s:@]+@`)
	urlQuery = regexp.MustCompile(`(://[^\s?]*\?)\S+`)

	oracleLogin = regexp.MustCompile(`(?i)(jdbc:oracle:\w+:)\S+@`)
	// assignedName is what comes before a value in a JDBC address, a flag, SQL, JSON or a map.
	assignedName = regexp.MustCompile(`([\w.-]+)['"]?\s*[=:]`)
)

// Redact hides the parts of any URL in text where credentials travel: its password or token, and its query.
func Redact(text string) string {
	if !strings.ContainsAny(text, "@?") {
		return text // Each pattern needs one of the two.
	}
	text = urlPassword.ReplaceAllString(text, "://"+Hidden+"@")
	text = urlToken.ReplaceAllString(text, "${1}"+Hidden+"@")
	text = oracleLogin.ReplaceAllString(text, "${1}"+Hidden+"@")
	return urlQuery.ReplaceAllString(text, "${1}"+Hidden)
}

// assignsSecret reports whether text gives a value to a name that looks secret.
func assignsSecret(text string) bool {
	return slices.ContainsFunc(assignedName.FindAllStringSubmatch(text, -1), func(match []string) bool {
		return flinkconf.Key(match[1]).Secret()
	})
}

// Hide replaces each of the secrets in text with [Hidden].
func Hide(text string, secrets []string) string {
	// The longest first, or a short one would leave the rest of a longer one showing.
	longestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) }
	for _, secret := range slices.SortedFunc(slices.Values(secrets), longestFirst) {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, Hidden)
		}
	}
	return text
}
