package contract

import (
	"path"
	"slices"
	"strings"
)

// Languages is what @rules//_languages.star knows. That file describes the fields.
type Languages struct {
	Together             [][]string
	Unmeasured, Lineless []string
}

// of returns one extension for all that the same tool measures.
func (l *Languages) of(name string) string {
	extension := strings.TrimPrefix(path.Ext(name), ".")
	for _, group := range l.Together {
		if slices.Contains(group, extension) {
			return group[0]
		}
	}
	return extension
}
