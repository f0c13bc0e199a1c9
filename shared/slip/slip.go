package manifest

import (
	"bytes"
	"regexp"
)

// slips are causes that the parser's errors do not name, and that are hard to see in an editor.
var slips = []struct {
	pattern *regexp.Regexp
	hint    string
}{
	{regexp.MustCompile(`^ *\t`), "the line is indented with a tab: use spaces"},
	{regexp.MustCompile(`(^[ -]*|:)\x{a0}`), "the line has a no-break space, as in text copied from a web page: use a plain one"},
	{regexp.MustCompile("^```"), "the line is Markdown's code fence: remove it"},
	{regexp.MustCompile(`^\s*/[/*]`), "only # starts a comment, and JSON has none"},
	{regexp.MustCompile(`^(<{7}|>{7}) `), "the line marks a merge conflict: resolve it"},
}

// findSlip looks at the line of a syntax error and its neighbours, since the parser may notice late.
func findSlip(section []byte, near int) (line int, hint string) {
	for text := range bytes.Lines(section) {
		if line++; line > near+1 {
			break
		}
		for _, slip := range slips {
			if line >= near-1 && slip.pattern.Match(text) {
				return line, slip.hint
			}
		}
	}
	return near, ""
}
