// Package spark has the tests that need the real cluster which the script beside them starts:
//
//	go test ./regress/spark -cluster DIR -program ORIEL
package spark
