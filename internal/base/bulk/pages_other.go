//go:build !linux

package bulk

func adviseHugePages([]byte) {}
