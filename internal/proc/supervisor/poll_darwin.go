package supervisor

import "golang.org/x/sys/unix"

// PollBriefly leaves all waiting to the ordinary poll that follows it.
func PollBriefly(...unix.PollFd) {}
