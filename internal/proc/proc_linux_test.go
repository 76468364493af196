package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func shell(script string, stdout, stderr *bytes.Buffer) Spec {
	return Spec{Argv: []string{"sh", "-c", script}, Env: os.Environ(), Dir: "/", Stdout: stdout, Stderr: stderr, Timeout: time.Minute}
}

func TestStreamsAreConnectedAndNoOtherDescriptorLeaks(t *testing.T) {
	system := NewSystem(t.Context())
	defer system.Close()
	var stdout, stderr bytes.Buffer
	spec := shell(`cat; ls /proc/$$/fd >&2; exit 3`, &stdout, &stderr)
	spec.Stdin, spec.Hold = bytes.Repeat([]byte("input\xff"), 100_000), []*os.File{os.Stdin}
	result, err := system.Run(t.Context(), spec)
	// What the test itself inherited is passed on, by any way of starting a process.
	unsupervised, _ := exec.Command("sh", spec.Argv[1:]...).CombinedOutput()
	if err != nil || result != (Result{ExitCode: 3}) || !bytes.Equal(stdout.Bytes(), spec.Stdin) || stderr.String() != string(unsupervised) {
		t.Errorf("%+v, %v, %d bytes, descriptors %q, want %q", result, err, stdout.Len(), &stderr, unsupervised)
	}
}

func TestALateCancellationNeverHitsTheNextCommand(t *testing.T) {
	system := NewSystem(t.Context())
	defer system.Close()
	var workers sync.WaitGroup
	for range 3 {
		workers.Go(func() {
			var output bytes.Buffer
			for round := range 30 {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(round)*200*time.Microsecond)
				_, raced := system.Run(ctx, shell("true", &output, &output))
				cancel()
				if result, err := system.Run(t.Context(), shell("true", &output, &output)); raced != nil || err != nil || result != (Result{}) {
					t.Errorf("%v, then %+v, %v", raced, result, err)
				}
			}
		})
	}
	workers.Wait()
}

func TestAStoppedSupervisorDoesNotHangTheRunner(t *testing.T) {
	system := NewSystem(t.Context())
	defer system.Close()
	var output bytes.Buffer
	if result, err := system.Run(t.Context(), shell("kill -STOP $PPID; exit 3", &output, &output)); err != nil || result != (Result{ExitCode: 3}) {
		t.Errorf("%+v, %v", result, err)
	}
}

// outsider is a writer that, once the command has said where its output goes, writes there for ever.
type outsider struct {
	bytes.Buffer
	t *testing.T
	// flag is made once the pipe is held.
	flag string
	done sync.WaitGroup
}

func (o *outsider) Write(data []byte) (int, error) {
	if o.Len() == 0 {
		pipe, err := os.OpenFile(strings.TrimSpace(string(data)), os.O_WRONLY, 0)
		if err := errors.Join(err, os.WriteFile(o.flag, nil, 0o666)); err != nil {
			o.t.Error(err)
			return 0, err
		}
		o.done.Go(func() {
			defer pipe.Close()
			for err == nil {
				_, err = pipe.WriteString("noise\n")
			}
		})
	}
	return o.Buffer.Write(data)
}

func TestAPipeHeldOutsideTheTreeIsNotWaitedFor(t *testing.T) {
	system := NewSystem(t.Context())
	defer system.Close()
	output, flag := &outsider{t: t}, filepath.Join(t.TempDir(), "flag")
	defer output.done.Wait()
	spec := shell(`echo /proc/$$/fd/1; until [ -f "$0" ]; do sleep 0.01; done; echo kept`, nil, nil)
	output.flag, spec.Argv, spec.Stdout, spec.Stderr = flag, append(spec.Argv, flag), output, output
	if result, err := system.Run(t.Context(), spec); err != nil || result != (Result{}) || !strings.Contains(output.String(), "kept\n") {
		t.Errorf("%+v, %v", result, err)
	}
}

// BenchmarkSupervision shows what a supervisor adds to the shortest command, before any log is kept.
func BenchmarkSupervision(b *testing.B) {
	b.Run("direct", func(b *testing.B) {
		for b.Loop() {
			pid, err := syscall.ForkExec("/bin/true", []string{"true"}, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
			if err == nil {
				_, err = syscall.Wait4(pid, nil, 0, nil)
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("supervised", func(b *testing.B) {
		system := NewSystem(b.Context())
		defer system.Close()
		for b.Loop() {
			spec := Spec{Argv: []string{"/bin/true"}, Env: os.Environ(), Dir: "/", Stdout: io.Discard, Stderr: io.Discard, Timeout: time.Minute}
			if result, err := system.Run(b.Context(), spec); err != nil || result.ExitCode != 0 {
				b.Fatal(result, err)
			}
		}
	})
}
