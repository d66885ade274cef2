package memory

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// DefaultLimit returns half of the machine's memory, or of the container's if that is less.
func DefaultLimit() int64 { return withinCgroups(os.DirFS("/"), physicalMemory()) / 2 }

// withinCgroups lowers an amount to the least limit that is set on this process's group or above it.
func withinCgroups(root fs.FS, total int64) int64 {
	for _, file := range cgroupLimitFiles(root) {
		text, _ := fs.ReadFile(root, file) // A file that is missing, or says "max", sets no limit.
		limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
		if err == nil && limit > 0 {
			total = min(total, limit)
		}
	}
	return total
}

// cgroupLimitFiles lists where limits may be, in both versions of cgroups. Past memory.high the
// kernel throttles a process rather than killing it, which serves a database no better.
func cgroupLimitFiles(root fs.FS) (files []string) {
	const mount = "sys/fs/cgroup"
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	// A container may see its own group at the mount point, whatever path this file gives it.
	for line := range strings.Lines("0::/\n1:memory:/\n" + string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		var base string
		var names []string
		switch {
		case fields[1] == "":
			base, names = mount, []string{"memory.max", "memory.high"}
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			base, names = mount+"/memory", []string{"memory.limit_in_bytes"}
		}
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			for _, name := range names {
				files = append(files, path.Join(base, group, name))
			}
			if group == "/" {
				break
			}
		}
	}
	return files
}
