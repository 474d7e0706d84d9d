package tools

import (
	"strings"
	"testing"
)

func TestWindowsDevicesAreNotMadeIntoFiles(t *testing.T) {
	bash := shell{path: "bash.exe", windows: true}
	for command, refused := range map[string]bool{
		"ls 2>nul": true, "ls > d/NUL.txt": true, "ls >>com1": true, "ls 2>/dev/null": false, "echo nul > null": false,
	} {
		if _, err := bash.check(command); (err != nil) != refused {
			t.Errorf("%s: %v", command, err)
		}
	}
	if !strings.Contains(bash.describe(), "/dev/null") {
		t.Error(bash.describe())
	}
}
