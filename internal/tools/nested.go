package tools

import (
	"os"
	"path/filepath"
	"slices"

	"yoi/llm"
)

// nestedInstructions returns those of the subfolders that an access touches, unless the model still sees them.
func (g *Gate) nestedInstructions(access Access) (notes []llm.Block) {
	switch access.(type) {
	case openAccess, MCPAccess:
		return nil
	}
	places, mark := g.places(), g.host.Mark()
	for _, dir := range touchedFolders(places, access) {
		for _, file := range places.instructions().Nested(dir) {
			// An edited file has another key, and so is shown again.
			if shownAt, shown := g.told.LoadOrStore(checksum(file.Text), mark); !shown || !g.host.InSight(shownAt.(int)) {
				g.told.Store(checksum(file.Text), mark)
				notes = append(notes, llm.Note(file.Text))
			}
		}
	}
	return notes
}

// touchedFolders lists the subfolders of the workspace that an access names, or names a file in.
func touchedFolders(places *places, access Access) (dirs []string) {
	var targets []target
	switch access := access.(type) {
	case readAccess:
		targets = []target{access.target}
	case writeAccess:
		targets = []target{access.target}
	case patchAccess:
		targets = access.targets
	case commandAccess:
		for _, argument := range access.script.Arguments() {
			if t, err := places.resolve(argument); err == nil {
				targets = append(targets, t)
			}
		}
	}
	for _, t := range targets {
		dir := t.Path
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			dir = filepath.Dir(dir)
		}
		if t.inside && dir != places.cwd && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
