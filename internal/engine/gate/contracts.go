package gate

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"gatestar/internal/contract"
	"gatestar/internal/evidence"
	"gatestar/internal/evidence/workdir"
	"gatestar/internal/lang/script"
	"gatestar/internal/policy"
)

// mark starts an attempt for the files that some contracts and other patterns name.
func (g *Job) mark(contracts []policy.Contract, others []string) *contract.Baseline {
	patterns := slices.Clone(others)
	for _, one := range contracts {
		patterns = append(patterns, one.Path)
	}
	for i, written := range patterns {
		patterns[i] = g.Paths.Pattern(written)
	}
	return contract.Mark(g.Shared.Dir.Root, patterns)
}

// withFiles leaves out the contracts on files that nothing has written: their command may never have run.
func (g *Job) withFiles(contracts []policy.Contract, baseline *contract.Baseline) []policy.Contract {
	return slices.DeleteFunc(slices.Clone(contracts), func(one policy.Contract) bool {
		names, err := g.Paths.Patterns([]string{one.Path}).OnDisk(g.Shared.Dir.Root)
		return err == nil && !slices.ContainsFunc(names, func(name string) bool { return !one.Fresh || baseline.Written(name) })
	})
}

// writers is what the contracts need to know of the commands that wrote their files.
type writers struct {
	commands []policy.Command
	softExit bool
	// counted is shared by the batches of one command.
	counted map[*policy.FindingTerms]int
}

// checkContracts records the artifacts of all the contracts, and fails on any violation.
func (g *Job) checkContracts(ctx context.Context, contracts []policy.Contract, baseline *contract.Baseline, after writers) *Verdict {
	if len(contracts) == 0 {
		return nil
	}
	var besides *Verdict
	checker := contract.Checker{
		Root: g.Shared.Dir.Root, GitHead: g.Shared.Start.Head, Baseline: baseline, Secrets: g.Shared.Secrets, Ours: g.Shared.Dir.Holds, MayAdmitFailure: after.softExit,
		Code: code{g, ctx}, Languages: g.Shared.Languages, Folders: g.foldersOf(after.commands...), Counted: after.counted, Found: g.record,
		Sighted: func(seen contract.Sighting) { g.sightings = append(g.sightings, seen) },
		Bound: func(what string, work func()) bool {
			if besides != nil && besides.final {
				return false
			}
			late := g.compute(ctx, g.Shared.Secrets.Text(what), work)
			besides = worse(besides, late)
			return late == nil
		},
		Keep: func(artifact *evidence.Artifact, content []byte) {
			if err := g.keep(artifact, content); err != nil {
				besides = worse(besides, g.abortRun(fmt.Errorf("cannot keep a copy of %s: %w", artifact.Path, err)))
			}
		},
		Call: func(check *policy.Function, report []byte) []string {
			violations, v := g.callCheck(ctx, check, report)
			besides = worse(besides, v)
			return violations
		},
	}
	var violations []string
	for _, one := range contracts {
		for _, artifact := range checker.Check(one, g.Paths.Pattern(one.Path)) {
			if !artifact.Fresh && artifact.Exists {
				g.ask(ctx, script.Matches, g.Paths.Pattern(one.Path))
				g.ask(ctx, script.Content, artifact.Path)
			}
			violations = append(violations, artifact.Violations...)
			artifact.Path = g.Shared.Secrets.Text(artifact.Path)
			g.Record.Artifacts = append(g.Record.Artifacts, artifact)
		}
	}
	if len(violations) == 0 {
		return besides
	}
	g.Record.ArtifactFailure = true
	broken := failed("%s", violations[0])
	if len(violations) > 1 {
		broken = failed("%d violations, the first: %s", len(violations), violations[0])
	}
	if commands := g.Record.Commands; len(commands) > 0 && g.Gate.Impl == nil {
		broken.logs = []string{commands[len(commands)-1].Log}
	}
	return worse(besides, broken)
}

// callCheck returns a check's failures as violations, and any other way that it ended the gate.
func (g *Job) callCheck(ctx context.Context, check *policy.Function, report []byte) (violations []string, ended *Verdict) {
	before, returnCode := len(g.Record.Findings), g.Record.CommandReturnCode
	ended = g.call(ctx, check, report)
	g.Record.CommandReturnCode = returnCode
	if ended != nil && ended.ownExit {
		// A check's command that fails breaks the contract, which no soft exit code excuses.
		ended.status, ended.ownExit = evidence.Failed, false
	}
	for _, finding := range g.Record.Findings[before:] {
		if finding.Level == evidence.LevelError && finding.From == "" {
			violations = append(violations, finding.Message)
		}
	}
	if ended != nil && ended.status == evidence.Failed {
		if violations = append(violations, ended.reason); ended.code == evidence.ExitFailed && !ended.final {
			ended = nil
		}
	}
	return violations, ended
}

// keep copies a report to the logs, where it outlives being overwritten.
func (g *Job) keep(artifact *evidence.Artifact, content []byte) error {
	file, name, err := g.Folder.Create(workdir.CopyInfix + g.Shared.Secrets.Text(path.Base(artifact.Path)))
	if err != nil {
		return err
	}
	content = g.Shared.Secrets.Document(content)
	_, err = file.Write(content)
	artifact.Copy, artifact.CopySHA256 = name, evidence.Digest(content)
	return errors.Join(err, file.Close())
}
