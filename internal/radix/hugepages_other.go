//go:build !linux

package radix

func preferHugePages[T any]([]T) {}
