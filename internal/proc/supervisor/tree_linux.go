//go:build !sessiontree

package supervisor

import (
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// On Linux the supervisor is a subreaper: however a process detaches, it stays our descendant.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// Attributes give a process a group of its own, and end it if its parent dies.
func Attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// tree is all descendants of the supervisor.
type tree struct {
	group int
	asked map[process]bool
}

func newTree(command int) *tree { return &tree{group: command, asked: map[process]bool{}} }

// hasNoStrays is true of any supervisor without children: a descendant would have become one.
func (*tree) hasNoStrays() bool { return true }

// exitDescriptor returns one that is readable once our child has exited, or -1 on an old kernel.
func exitDescriptor(child int) int {
	descriptor, err := unix.PidfdOpen(child, 0)
	if err != nil {
		return -1
	}
	return descriptor
}

// terminate sends one TERM to each process, and returns how many there were. The command's group
// is signalled as a whole, which also reaches a child forked this instant. Below the supervisor of
// a nested gates it sends none, since that one will.
func (t *tree) terminate() int {
	members := descendants(isSupervisor)
	groupAsked := false
	for _, member := range members {
		if member.group != t.group {
			t.ask(member.process)
			continue
		}
		if t.asked[member.process] = true; !groupAsked {
			groupAsked = true
			_ = syscall.Kill(-t.group, syscall.SIGTERM)
			_ = syscall.Kill(-t.group, syscall.SIGCONT)
		}
		if group, err := syscall.Getpgid(member.pid); err == nil && group != t.group { // it has just left, perhaps before the signal
			member.signal(syscall.SIGTERM, syscall.SIGCONT)
		}
	}
	return len(members)
}

// terminateOrphans asks those that have come to us since, or while terminate looked, and returns
// how many. The children of a process that is cleaning up are left to it.
func (t *tree) terminateOrphans() int {
	before := len(t.asked)
	for _, orphan := range descendants(func(int) bool { return true }) {
		t.ask(orphan.process)
	}
	return len(t.asked) - before
}

func (t *tree) ask(p process) {
	if !t.asked[p] {
		t.asked[p] = true
		p.signal(syscall.SIGTERM, syscall.SIGCONT)
	}
}

// kill returns how many processes it found.
func (t *tree) kill() int {
	members := descendants(func(int) bool { return false })
	for _, member := range members {
		if member.group == t.group {
			_ = syscall.Kill(-t.group, syscall.SIGKILL) // outruns a process that keeps forking
			break
		}
	}
	for _, member := range members {
		member.signal(syscall.SIGKILL)
	}
	return len(members)
}

// signal pins the process first, then checks that it is still the one that was seen.
func (p process) signal(signals ...syscall.Signal) {
	handle, err := os.FindProcess(p.pid)
	if err != nil {
		return
	}
	if now, ok := statusOf(p.pid); ok && now.process == p {
		for _, signal := range signals {
			_ = handle.Signal(signal) // what survives is counted later
		}
	}
	_ = handle.Release()
}

// descendants lists our descendants, parents first, not looking below those that are leaves.
func descendants(isLeaf func(pid int) bool) []processStatus {
	childrenOf := listedChildren
	self := os.Getpid()
	if _, err := os.Stat(procPath(self, "task/"+strconv.Itoa(self)+"/children")); err != nil {
		childrenOf = scannedChildren() // a kernel built without those files
	}
	var found []processStatus
	for parents := []int{self}; len(parents) > 0; parents = parents[1:] {
		for _, pid := range childrenOf(parents[0]) {
			if child, ok := statusOf(pid); ok && (child.parent == parents[0] || child.parent == self) {
				if !child.zombie {
					found = append(found, child)
				}
				if !isLeaf(pid) {
					parents = append(parents, pid)
				}
			}
		}
	}
	return found
}

func listedChildren(parent int) []int {
	var children []int
	threads, _ := os.ReadDir(procPath(parent, "task"))
	for _, thread := range threads {
		listed, _ := os.ReadFile(procPath(parent, "task/"+thread.Name()+"/children"))
		for field := range strings.FieldsSeq(string(listed)) {
			if pid, err := strconv.Atoi(field); err == nil {
				children = append(children, pid)
			}
		}
	}
	return children
}

func scannedChildren() func(parent int) []int {
	children := map[int][]int{}
	for _, status := range allProcesses() {
		children[status.parent] = append(children[status.parent], status.pid)
	}
	return func(parent int) []int { return children[parent] }
}

func isSupervisor(pid int) bool {
	argv, _ := os.ReadFile(procPath(pid, "cmdline"))
	return string(argv) == supervisorName+"\x00"
}
