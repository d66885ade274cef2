//go:build !linux

package order

func preferHugePages[T any]([]T) {}
