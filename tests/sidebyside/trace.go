package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

// A traceTurn has the sizes, in bytes, of one turn of a real session.
type traceTurn struct {
	User  int
	Steps []traceStep
}

// A traceStep is one reply of the model.
type traceStep struct {
	text  int
	calls [][2]int // the arguments and the result
}

func (s *traceStep) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&s.text, &s.calls})
}

func readTrace(path string) (turns []traceTurn, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		var t traceTurn
		if err := json.Unmarshal(line, &t); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(turns)+1, err)
		}
		turns = append(turns, t)
	}
	return turns, nil
}
