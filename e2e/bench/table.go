package main

import (
	"cmp"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"
)

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", 1000*d.Seconds()) }

// table has a column for each operator and size, and its rows in the order of their first cells.
type table struct {
	rows    []string
	columns []column
}

type column struct {
	title string
	cells map[string]string
}

func (t *table) addColumn(title string) {
	t.columns = append(t.columns, column{title, map[string]string{}})
}

// set fills a cell of the last column. It is logged too, as the table is long in coming.
func (t *table) set(row, cell string) {
	if !slices.Contains(t.rows, row) {
		t.rows = append(t.rows, row)
	}
	t.columns[len(t.columns)-1].cells[row] = cell
	log.Printf("  %s: %s", row, cell)
}

// String is Markdown.
func (t *table) String() string {
	var text strings.Builder
	line := func(first string, cell func(column) string) {
		text.WriteString("| " + first)
		for _, c := range t.columns {
			text.WriteString(" | " + cell(c))
		}
		text.WriteString(" |\n")
	}
	line("", func(c column) string { return c.title })
	line("---", func(column) string { return "---" })
	for _, row := range t.rows {
		line(row, func(c column) string { return cmp.Or(c.cells[row], "-") })
	}
	return text.String()
}
