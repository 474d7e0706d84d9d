// Package oracle holds the fake provider's streams and the schemes' requests against the vendors' own SDKs.
// It is a module of its own to keep them out of the server's dependencies.
package oracle
