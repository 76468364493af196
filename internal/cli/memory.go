package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// collectLessWhileSmall puts off the first garbage collection until the heap has 96 MiB, not Go's 4:
// nearly all that loading allocates is live until it ends. The collector has its usual pace after
// that, or once restore is called.
func collectLessWhileSmall() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	usual := debug.SetGCPercent(2400)
	restore = sync.OnceFunc(func() { debug.SetGCPercent(usual) })
	runtime.AddCleanup(new([64]byte), func(struct{}) { restore() }, struct{}{})
	return restore
}
