package proc

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// executable names this program even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans makes us the parent of every descendant whose own parent ends, daemons included.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

type process struct {
	pid  int
	name string
}

// processesByParent lists all that we can see.
func processesByParent() map[int][]process {
	byParent := map[int][]process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The line reads "pid (name) state parent ...", and the name may hold anything.
		data, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		_, stat, _ := strings.Cut(string(data), "(")
		end := strings.LastIndexByte(stat, ')')
		if fields := strings.Fields(stat[end+1:]); end >= 0 && len(fields) > 1 {
			parent, _ := strconv.Atoi(fields[1])
			byParent[parent] = append(byParent[parent], process{pid, strings.ToValidUTF8(stat[:end], "?")})
		}
	}
	return byParent
}

func children() (pids []int) {
	for _, child := range processesByParent()[os.Getpid()] {
		pids = append(pids, child.pid)
	}
	return pids
}

// survivors names what a command has left running.
func survivors(_ int, childless <-chan struct{}) (names []string) {
	select {
	case <-childless:
		return nil
	default:
	}
	for _, child := range processesByParent()[os.Getpid()] {
		names = append(names, child.name)
	}
	return names
}
