package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/files"
)

// A Repository is where git keeps its data for a workspace. The zero Repository is none.
type Repository struct {
	// pointer is the .git file of a linked worktree or a submodule.
	pointer string
	// dir is the outermost folder that a commit writes to.
	dir string
}

// FindRepository returns the repository that holds cwd. A workspace's files never grant anything, so a .git file
// counts only if its target is one that git itself would have made for it.
func FindRepository(cwd string) Repository {
	top := files.Lineage(cwd)[0]
	dotGit := filepath.Join(top, ".git")
	switch info, err := os.Lstat(dotGit); {
	case err != nil:
		return Repository{}
	case info.IsDir():
		return Repository{dir: dotGit}
	case !info.Mode().IsRegular():
		return Repository{}
	}
	found := Repository{pointer: dotGit}
	target, _ := files.GitPointer(dotGit, "gitdir:") // the checks below decide
	parent := filepath.Dir(target)
	if filepath.Base(parent) == "worktrees" && checkoutOf(target) == dotGit && isGitDir(filepath.Dir(parent)) {
		found.dir = filepath.Dir(parent)
	} else if top != filepath.Dir(top) && isGitDir(target) {
		if outer := FindRepository(filepath.Dir(top)).dir; outer != "" && files.Within(outer, target) {
			found.dir = target
		}
	}
	return found
}

// isGitDir does not go by HEAD alone, which a command can remove.
func isGitDir(dir string) bool {
	return hasFile(dir, "HEAD") || hasFile(dir, "config") || hasFile(dir, "commondir")
}

func hasFile(dir, name string) bool {
	info, err := os.Lstat(filepath.Join(dir, name))
	return err == nil && !info.IsDir()
}

// checkoutOf returns the .git file of the linked worktree whose data is in dir.
func checkoutOf(dir string) string {
	pointer, _ := files.GitPointer(filepath.Join(dir, "gitdir"), "") // a folder is no worktree's .git file
	return pointer
}

// WithRepository lets a command commit, and keeps from it the files through which git would later run a program
// outside the sandbox. It returns the paths that could do that too, but do not exist, and so cannot be protected.
func (p Policy) WithRepository(r Repository) (_ Policy, absent []string) {
	protect := func(path string) {
		if info, err := os.Lstat(path); err != nil {
			absent = append(absent, path)
		} else if info.Mode()&fs.ModeSymlink == 0 {
			p.ReadOnly = append(p.ReadOnly, path)
		} else if target, err := filepath.EvalSymlinks(path); err == nil {
			p.ReadOnly = append(p.ReadOnly, target)
		}
	}
	if r.pointer != "" {
		protect(r.pointer)
	}
	if r.dir == "" {
		return p, nil
	}
	p.Writable = append(slices.Clip(p.Writable), r.dir)
	config, _ := files.At(filepath.Join(r.dir, "config")).Head(1 << 20)
	for _, dir := range foldersOf(r.dir) {
		isWorktree := filepath.Base(filepath.Dir(dir)) == "worktrees"
		if isWorktree && p.mayRemove(r, checkoutOf(dir)) {
			continue
		}
		if p.Pinned = append(p.Pinned, dir); dir != r.dir && !isGitDir(dir) {
			continue
		}
		if isWorktree {
			protect(filepath.Join(dir, "gitdir"))
		} else {
			_ = os.Mkdir(filepath.Join(dir, "hooks"), 0o777) // an empty one means the same to git, and can be mounted on
			protect(filepath.Join(dir, "hooks"))
			protect(filepath.Join(dir, "config"))
		}
		if strings.Contains(strings.ToLower(string(config)), "worktreeconfig") {
			protect(filepath.Join(dir, "config.worktree"))
		}
		protect(filepath.Join(dir, "commondir")) // which says where the config is
	}
	return p, absent
}

// mayRemove reports whether the worktree with a .git file is gone, or is another that commands can change anyway.
func (p Policy) mayRemove(r Repository, pointer string) bool {
	_, err := os.Lstat(pointer)
	return pointer != r.pointer && (err != nil || files.WithinAny(p.Writable, pointer))
}

// foldersOf lists a git folder, and those in it that lead to the data of linked worktrees and submodules.
func foldersOf(dir string) []string {
	found, isGit := []string{dir}, isGitDir(dir) || filepath.Base(dir) == ".git"
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if entry.IsDir() && (!isGit || name == "worktrees" || name == "modules" || hasFile(path, "config")) {
			found = append(found, foldersOf(path)...)
		}
	}
	return found
}
