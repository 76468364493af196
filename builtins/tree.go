package builtins

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"gatestar/internal/base/pattern"
	"gatestar/internal/base/text"
	"gatestar/internal/policy"
)

var treeBuiltins = []*builtin{
	{
		signature: "read_file(path, default = …)",
		doc: "Returns the text of a file under the root, while loading. A byte-order mark is dropped, UTF-16 is converted and CRLF becomes LF. " +
			"If there is no such file, `default` is returned, or without one it is an error.",
		run: whileLoading("a script has ctx.read", func(c *call) (starlark.Value, error) {
			name := c.path("path", "")
			if c.err != nil {
				return nil, nil
			}
			content, absent, err := c.readText(name, c.raw("default") != nil)
			if absent {
				return c.raw("default"), nil
			}
			return starlark.String(content), err
		}),
	},
	{
		signature: "glob(patterns)",
		doc:       "Returns the sorted paths, from the root, of the files that match and that git does not ignore, while loading.",
		run: whileLoading("a script has ctx.glob", func(c *call) (starlark.Value, error) {
			patterns := c.treePatterns("patterns")
			if c.err != nil {
				return nil, nil
			}
			c.loader.policy.Globs = append(c.loader.policy.Globs, patterns)
			files, err := c.loader.files()
			return stringList(pattern.New(patterns).FilterSorted(files)), err
		}),
	},
}

// absentError holds the path of a file that is not there.
type absentError string

func (e absentError) Error() string { return string(e) + " does not exist" }

// readText reads and decodes a file. An optional one may be absent, and adding it then changes the policy.
func (c *call) readText(written string, optional bool) (content []byte, absent bool, err error) {
	content, err = c.readTree(written)
	if name, ok := errors.AsType[absentError](err); ok && optional {
		c.loader.policy.Globs = append(c.loader.policy.Globs, []string{pattern.Escape(string(name))})
		return nil, true, nil
	}
	if err == nil {
		content, err = text.Decode(content)
	}
	return content, false, err
}

// readTree reads a file that the policy depends on.
func (c *call) readTree(written string) ([]byte, error) {
	name := path.Clean(strings.TrimPrefix(written, policy.Root+"/"))
	if !fs.ValidPath(name) || slices.Contains(strings.Split(name, "/"), ".git") || strings.Contains(name, "${GATES_") {
		return nil, fmt.Errorf("%s is not in the tree; loading reads only the project's files, by paths from the root", written)
	}
	if content, known := c.loader.read[name]; known && c.loading() {
		return content, nil
	}
	info, err := fs.Stat(c.loader.tree.FS, name)
	if pattern.Absent(err) {
		return nil, absentError(name)
	}
	if err == nil {
		err = text.CheckReadable(info, text.MaxReadBytes)
	}
	var content []byte
	if err == nil {
		content, err = fs.ReadFile(c.loader.tree.FS, name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, text.Cause(err))
	}
	if c.loading() {
		c.loader.read[name] = content
		c.loader.policy.Sources = append(c.loader.policy.Sources, policy.Source{Path: name, Content: content})
	}
	return content, nil
}

func (l *loader) listFiles() ([]string, error) {
	if l.tree.Files != nil {
		return l.tree.Files()
	}
	var files []string
	err := fs.WalkDir(l.tree.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	})
	slices.Sort(files)
	return files, err
}
