// Package tests drives the real binary over pipes, against a fake provider and real programs.
package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	// A change to these or to what they import voids cached results. One under cmd needs -count=1.
	_ "yoi/rpc"
	_ "yoi/rpc/acp"
)

// binary is the server. It has the race detector if the tests do, or with YOI_TEST_RACE=1.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "yoi-tests-")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "yoi-server")
	build := exec.Command("go", "build", fmt.Sprint("-race=", raceEnabled()), "-o", binary, "../cmd/yoi-server")
	build.Stderr = os.Stderr
	status := 1
	if build.Run() == nil {
		status = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(status)
}

func raceEnabled() bool {
	info, _ := debug.ReadBuildInfo()
	return os.Getenv("YOI_TEST_RACE") != "" || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// rounds returns the quick count, or with YOI_TEST_LONG=1 the long one.
func rounds(quick, long int) int {
	if os.Getenv("YOI_TEST_LONG") != "" {
		return long
	}
	return quick
}

func installed(t testing.TB, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("%s is not set; scripts/test installs the program and sets it", variable)
	}
	return os.Getenv(variable)
}

// zone returns the time zone so many hours east of UTC, or a near one if its day ends within two hours. At midnight a
// daily cap starts again, and the model is told the new date.
func zone(east int) string {
	if hour := (time.Now().UTC().Hour() + east + 24) % 24; hour >= 22 && east > 0 {
		east -= hour - 21
	} else if hour >= 22 {
		east += 24 - hour
	}
	return fmt.Sprintf("Etc/GMT%+d", -east)
}
