//go:build !linux

package spark

import "os"

// unreadBytes cannot tell here, so a task that Spark has given up runs until it has filled its output.
func unreadBytes(*os.File) int64 { return 0 }
