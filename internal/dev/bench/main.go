// Command bench measures gates beside its peers with hyperfine, and prints the tables of
// docs/performance.md:
//
//	bench GATES FOLDER [CASE...]
//
// It makes its projects in FOLDER. A peer that is not installed is named and left out.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatestar/internal/proc"
)

// bench keeps its first error, after which it does nothing.
type bench struct {
	folder string
	env    []string
	err    error
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: bench GATES FOLDER [CASE...]")
	}
	if proc.Installed("hyperfine") == "" {
		return errors.New("hyperfine is not installed")
	}
	b := &bench{folder: args[1], env: []string{
		"PATH=" + filepath.Dir(args[0]) + string(filepath.ListSeparator) + os.Getenv("PATH"), "HOME=" + args[1], "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Bench", "GIT_AUTHOR_EMAIL=bench@example.invalid", "GIT_COMMITTER_NAME=Bench", "GIT_COMMITTER_EMAIL=bench@example.invalid",
		// No peer may use the network, or leave a process behind.
		"TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "TURBO_DAEMON=false", "TURBO_CACHE=local:rw", "NPM_CONFIG_UPDATE_NOTIFIER=false",
	}}
	cases := map[string]func(){
		"run": b.running, "list": b.listing, "tree": b.largeTree, "hits": b.hits, "misses": b.misses, "staged": b.staged,
		"watch": b.watch, "guard": b.guard, "workspace": b.workspaces, "growth": b.growth, "history": b.history,
	}
	chosen := args[2:]
	if len(chosen) == 0 {
		chosen = slices.Sorted(maps.Keys(cases))
	}
	for _, name := range chosen {
		if cases[name] == nil {
			return fmt.Errorf("no case is named %q", name)
		}
		cases[name]()
	}
	return b.err
}

func (b *bench) command(dir string, argv ...string) {
	if b.err == nil {
		if _, err := (proc.Query{Argv: argv, Dir: dir, Env: b.env}).Output(context.Background()); err != nil {
			b.err = fmt.Errorf("%s: %w", strings.Join(argv, " "), err)
		}
	}
}

func (b *bench) write(dir, name, content string) {
	if path := filepath.Join(dir, name); b.err == nil {
		b.err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666))
	}
}

// project commits files to a new repository.
func (b *bench) project(files map[string]string) string {
	dir, err := os.MkdirTemp(b.folder, "project")
	b.err = errors.Join(b.err, err)
	for name, content := range files {
		b.write(dir, name, content)
	}
	// The pause dates the index after the files, or git would read them all again at each status.
	b.command(dir, "sh", "-ec", "git init -q; git config gc.auto 0; sleep 1; git add -A; git commit -q -m first; sync")
	return dir
}

// times returns each command's median in seconds. The commands take turns, so that a change in
// the machine's speed meets them all.
func (b *bench) times(dir string, runsPerTurn int, commands ...string) []float64 {
	const turns = 10
	export := filepath.Join(b.folder, "times.json")
	samples := make([][]float64, len(commands))
	for range turns {
		b.command(dir, append([]string{"hyperfine", "-N", "--warmup", "1", "--runs", fmt.Sprint(runsPerTurn), "--export-json", export}, commands...)...)
		var exported struct{ Results []struct{ Times []float64 } }
		if b.err == nil {
			content, err := os.ReadFile(export)
			b.err = errors.Join(err, json.Unmarshal(content, &exported))
		}
		for i, result := range exported.Results {
			samples[i] = append(samples[i], result.Times...)
		}
	}
	medians := make([]float64, len(commands))
	for i, times := range samples {
		if slices.Sort(times); len(times) > 0 {
			medians[i] = times[len(times)/2]
		}
	}
	return medians
}

// unfit says why a peer cannot be measured, or returns "".
func unfit(program string) string {
	path := proc.Installed(program)
	if program != "gates" && path == "" {
		return "is not installed"
	}
	if content, _ := os.ReadFile(path); bytes.HasPrefix(content, []byte("#!/usr/bin/env node")) {
		return "is npm's launcher, which adds the start of Node to its own binary's time"
	}
	return ""
}

// compare prints a table of commands, as multiples of the first one's time.
func (b *bench) compare(title, dir string, runsPerTurn int, commands ...string) {
	fmt.Printf("\n**%s**\n\n", title)
	commands = slices.DeleteFunc(commands, func(command string) bool {
		program := strings.Fields(command)[0]
		why := unfit(program)
		if why != "" {
			fmt.Printf("%s %s, and is left out.\n\n", program, why)
		}
		return why != ""
	})
	medians := b.times(dir, runsPerTurn, commands...)
	if b.err != nil {
		return
	}
	fmt.Printf("| Command | Median | × `%s` |\n| --- | ---: | ---: |\n", commands[0])
	for i, command := range commands {
		fmt.Printf("| `%s` | %.1f ms | %.2f |\n", command, 1000*medians[i], medians[i]/medians[0])
	}
}
