package kv

import (
	"errors"
	"os"
)

// CreateTemp implements overflow.Disk.
func (s *Spill) CreateTemp() (*os.File, error) {
	d, err := s.store.spillDisk()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(d.stagingDir(), "")
	if err != nil {
		return nil, diskError(err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, diskError(errors.Join(err, file.Close()))
	}
	return file, nil
}

// Extend implements overflow.Disk.
func (s *Spill) Extend(file *os.File, size int64) error {
	info, err := file.Stat()
	if err != nil {
		return diskError(err)
	}
	more := size - info.Size()
	if err := s.store.disk.checkSpace(diskReserve + uint64(more)); err != nil {
		return err
	}
	err = allocate(file, info.Size(), more)
	if errors.Is(err, errors.ErrUnsupported) {
		err = writeZeros(file, info.Size(), more)
	}
	return diskError(err)
}

func writeZeros(file *os.File, offset, length int64) error {
	zeros := make([]byte, min(length, 1<<20))
	for end := offset + length; offset < end; offset += int64(len(zeros)) {
		if _, err := file.WriteAt(zeros[:min(end-offset, int64(len(zeros)))], offset); err != nil {
			return err
		}
	}
	return nil
}
