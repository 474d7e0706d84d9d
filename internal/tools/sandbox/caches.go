package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
)

// Caches returns the folders in which the installed package managers keep their downloads, and creates those that
// are missing: a folder that is missing cannot be granted, and a command could not make it. Folders that hold
// installed programs or settings, such as ~/.cargo/bin, are not among them.
func Caches() []string {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	in := func(variable, underHome string) string {
		return cmp.Or(os.Getenv(variable), filepath.Join(home, underHome))
	}
	gopath := append(filepath.SplitList(os.Getenv("GOPATH")), filepath.Join(home, "go"))[0]
	cargo, gradle := in("CARGO_HOME", ".cargo"), in("GRADLE_USER_HOME", ".gradle")
	general, _ := os.UserCacheDir()
	wanted := []string{general, os.Getenv("PIP_CACHE_DIR"), os.Getenv("UV_CACHE_DIR")}
	for program, dirs := range map[string][]string{
		"go":     {os.Getenv("GOCACHE"), cmp.Or(os.Getenv("GOMODCACHE"), gopath+"/pkg/mod"), gopath + "/pkg/sumdb"},
		"npm":    {cmp.Or(os.Getenv("NPM_CONFIG_CACHE"), in("npm_config_cache", ".npm"))},
		"pnpm":   {in("XDG_DATA_HOME", ".local/share") + "/pnpm/store"},
		"yarn":   {home + "/.yarn/berry"},
		"bun":    {home + "/.bun/install/cache"},
		"cargo":  {cargo + "/registry", cargo + "/git"},
		"mvn":    {home + "/.m2/repository"},
		"gradle": {gradle + "/caches", gradle + "/daemon", gradle + "/native", gradle + "/wrapper", gradle + "/.tmp"},
	} {
		if _, err := exec.LookPath(program); err == nil {
			wanted = append(wanted, dirs...)
		}
	}
	var caches []string
	for _, dir := range wanted {
		if filepath.IsAbs(dir) && os.MkdirAll(dir, 0o700) == nil {
			caches = append(caches, dir)
		}
	}
	return caches
}
