package supervisor

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// PollBriefly waits a moment for a descriptor, ahead of an ordinary poll. It keeps its processor,
// since Go would hand that to another thread and back, which costs a tenth of a short command.
func PollBriefly(watched ...unix.PollFd) {
	moment := unix.NsecToTimespec(int64(3 * time.Millisecond))
	_, _, _ = unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&watched[0])), uintptr(len(watched)), uintptr(unsafe.Pointer(&moment)), 0, 0, 0)
}
