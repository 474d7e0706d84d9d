package session

import (
	"context"

	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/internal/tools/jobs"
)

// jobTable returns an empty table for a session that has run nothing in this process.
func (m *Manager) jobTable(id string) (*jobs.Table, error) {
	if s := m.lookup(id); s != nil {
		if box := s.toolbox.Load(); box != nil {
			return box.workspace.Jobs(), nil
		}
	}
	return &jobs.Table{}, m.Find(id)
}

// Jobs lists a session's background jobs.
func (m *Manager) Jobs(_ context.Context, p protocol.SessionParams) (result protocol.JobsResult, err error) {
	table, err := m.jobTable(p.SessionID)
	for _, job := range table.All() {
		result.Jobs = append(result.Jobs, job.State())
	}
	return result, err
}

// StopJob ends one of them.
func (m *Manager) StopJob(ctx context.Context, p protocol.JobParams) (protocol.JobsResult, error) {
	table, err := m.jobTable(p.SessionID)
	if err != nil {
		return protocol.JobsResult{}, err
	}
	job, err := table.Find(p.JobID)
	if err != nil {
		return protocol.JobsResult{}, strictjson.Under(err, "jobId")
	}
	job.Stop()
	return m.Jobs(ctx, p.SessionParams)
}

// JobUpdated implements tools.Host. A session that is closed sends nothing more.
func (s *session) JobUpdated(job protocol.Job) {
	if !s.journal.Closed() {
		s.journal.Notify(&protocol.JobUpdated{Job: job})
	}
}
