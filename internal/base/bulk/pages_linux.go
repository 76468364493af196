package bulk

import "golang.org/x/sys/unix"

// adviseHugePages takes a large allocation, which Go starts on a page. A refusal costs only time.
func adviseHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
