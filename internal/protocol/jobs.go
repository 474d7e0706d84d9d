package protocol

// JobStatus says whether a job still runs.
type JobStatus string

// The statuses of a job. One that has exited ended by itself.
const (
	JobRunning JobStatus = "running"
	JobExited  JobStatus = "exited"
	JobStopped JobStatus = "stopped"
)

// A Job is a command that the model started in the background.
type Job struct {
	JobID   string    `json:"jobId"`
	Command string    `json:"command"`
	Status  JobStatus `json:"status"`
	// ExitCode is present once the job has exited.
	ExitCode *int `json:"exitCode,omitzero"`
	// Ports are those on this machine at which the job listens. For a job in the sandbox, they are on 127.0.0.1.
	Ports []int `json:"ports"`
}

// JobParams name a job.
type JobParams struct {
	SessionParams
	JobID string `json:"jobId"`
}

// JobsResult lists a session's jobs, oldest first.
type JobsResult struct {
	Jobs []Job `json:"jobs"`
}
