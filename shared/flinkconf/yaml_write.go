package flinkconf

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func flow(node *yaml.Node) string {
	var parts []string
	switch node.Kind {
	case yaml.SequenceNode:
		for _, child := range node.Content {
			parts = append(parts, flow(child))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			parts = append(parts, flow(pair[0])+": "+flow(pair[1]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return strconv.QuoteToASCII(node.Value)
	}
}

func flowList(items []string) string {
	return flow(sequenceNode(items, scalarNode))
}

func flowMap(entries map[string]string) string {
	return flow(mappingNode(entries))
}

func flowMaps(list []map[string]string) string {
	return flow(sequenceNode(list, mappingNode))
}

func scalarNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text}
}

func sequenceNode[T any](items []T, toNode func(T) *yaml.Node) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range items {
		node.Content = append(node.Content, toNode(item))
	}
	return node
}

func mappingNode(entries map[string]string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		node.Content = append(node.Content, scalarNode(key), scalarNode(entries[key]))
	}
	return node
}

var (
	// plainText reads back as the same text, whichever type YAML gives it.
	plainText   = regexp.MustCompile(`^(0|[1-9]\d{0,8}|true|false)$`)
	yamlKeyword = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n)$`)
)

// plainWord reports whether s is a string to YAML without quotes. It runs for each key and value
// of each file, where an expression would take most of the time.
func plainWord(s string) bool {
	letter := func(c rune) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
	for i, c := range s {
		switch {
		case letter(c), c == '/', c == '$' && i == 0:
		case i > 0 && (c == '_' || '0' <= c && c <= '9'):
		case i > 0 && i < len(s)-1 && strings.ContainsRune("$.:@-", c):
		default:
			return false
		}
	}
	return s != "" && (len(s) > len("false") || !yamlKeyword.MatchString(s))
}

// yamlString writes s on one line so that it reads back as a string. Go's escapes are all YAML's too,
// and keeping to ASCII avoids the escapes and characters on which YAML parsers disagree.
func yamlString(s string) string {
	switch {
	case plainWord(s):
		return s
	case strings.Contains(s, `"`) && !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }):
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	default:
		return strconv.QuoteToASCII(s)
	}
}

// yamlValue leaves numbers and booleans bare, since Flink's start scripts would keep their quotes.
func yamlValue(s string) string {
	if plainText.MatchString(s) {
		return s
	}
	return yamlString(s)
}
