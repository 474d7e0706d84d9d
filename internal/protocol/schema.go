package protocol

import _ "embed" // for the schema

//go:generate go run ./generate

// JSONSchema describes every method, notification and error.
//
//go:embed schema.json
var JSONSchema string
