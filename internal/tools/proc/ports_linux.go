package proc

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// WatchPorts returns a function that lists the TCP ports of localhost on which the tree under a process listens now.
func WatchPorts(pid int) func() []int {
	var sockets map[string]int
	var ports []int
	return func() []int {
		// Finding the owners means reading all of /proc, so it is done only after a change.
		if now := listeningSockets(pid); !maps.Equal(now, sockets) {
			sockets, ports = now, portsHeldUnder(pid, now)
		}
		return ports
	}
}

// listeningSockets maps those of a process's network, named as its descriptors link to them, to their ports.
func listeningSockets(pid int) map[string]int {
	const address, state, inode, listening = 1, 3, 9, "0A"
	sockets := map[string]int{}
	for _, table := range []string{"tcp", "tcp6"} {
		data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table))
		for line := range strings.Lines(string(data)) {
			if fields := strings.Fields(line); len(fields) > inode && fields[state] == listening {
				ip, hex, _ := strings.Cut(fields[address], ":")
				if port, _ := strconv.ParseUint(hex, 16, 16); reachesLocalhost(ip) {
					sockets["socket:["+fields[inode]+"]"] = int(port)
				}
			}
		}
	}
	return sockets
}

// reachesLocalhost reports the wildcard, 127.0.0.1 and ::1, as a little-endian kernel prints them.
func reachesLocalhost(ip string) bool {
	return slices.Contains([]string{"", "100007F", "FFFF00000100007F", "1000000"}, strings.TrimLeft(ip, "0"))
}

func portsHeldUnder(top int, sockets map[string]int) []int {
	ports, byParent := map[int]bool{}, processesByParent()
	for tree := []process{{pid: top}}; len(tree) > 0; {
		pid := tree[0].pid
		tree = append(tree[1:], byParent[pid]...)
		delete(byParent, pid) // ids are reused, so the list may have a cycle
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		descriptors, _ := os.ReadDir(dir)
		for _, descriptor := range descriptors {
			if target, _ := os.Readlink(dir + descriptor.Name()); sockets[target] != 0 {
				ports[sockets[target]] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(ports))
}
