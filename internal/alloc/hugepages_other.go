//go:build !linux

package alloc

func preferHugePages[T any]([]T) {}
