package memory

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// DefaultLimit returns half of the machine's memory, or of the container's if that is less.
func DefaultLimit() int64 {
	total := physicalMemory()
	for _, file := range cgroupLimitFiles() {
		text, _ := os.ReadFile(file) // A file that is missing, or says "max", sets no limit.
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			total = min(total, limit)
		}
	}
	return total / 2
}

// cgroupLimitFiles lists where the limits on this process may be, in both versions of cgroups.
func cgroupLimitFiles() []string {
	const root = "/sys/fs/cgroup"
	files := []string{root + "/memory.max", root + "/memory/memory.limit_in_bytes"}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		group, unified := strings.CutPrefix(strings.TrimSpace(line), "0::")
		for ; unified && len(group) > 1; group = filepath.Dir(group) {
			files = append(files, filepath.Join(root, group, "memory.max"))
		}
	}
	return files
}
