package session

import (
	"cmp"
	"context"

	"yoi/internal/files"
	"yoi/internal/protocol"
	"yoi/internal/strictjson"
)

const (
	defaultPaths  = 50
	maxPaths      = 1000
	maxQueryBytes = 1000
)

// SearchFiles finds what a user may want to attach to a message.
func (m *Manager) SearchFiles(ctx context.Context, p protocol.FilesParams) (result protocol.FilesResult, err error) {
	cwd, err := folder(p.Cwd)
	err = cmp.Or(strictjson.Under(err, "cwd"), require(cwd != "", "cwd", "must name a folder"),
		require(p.Limit >= 0 && p.Limit <= maxPaths, "limit", "must be from 1 to 1000"), require(len(p.Query) <= maxQueryBytes, "query", "may have 1000 bytes at most"))
	if err == nil {
		result.Paths, result.Incomplete, err = m.names.Find(ctx, files.RealOrSame(cwd), p.Query, cmp.Or(p.Limit, defaultPaths))
	}
	if ctx.Err() != nil {
		return protocol.FilesResult{Incomplete: true}, nil //nolint:nilerr // a search that was cancelled has not failed
	}
	return result, err
}
