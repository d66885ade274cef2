package memory

import (
	"testing"
	"testing/fstest"
)

func TestCgroupLimits(t *testing.T) {
	const machine = 1000
	for name, c := range map[string]struct {
		groups string
		files  map[string]string
		want   int64
	}{
		"none":         {"0::/a\n", map[string]string{"a/memory.max": "max\n"}, machine},
		"container":    {"", map[string]string{"memory.max": "500\n"}, 500},
		"high":         {"0::/a/b\n", map[string]string{"a/b/memory.max": "500\n", "a/b/memory.high": "400\n"}, 400},
		"parent":       {"0::/a/b\n", map[string]string{"a/memory.high": "300\n", "c/memory.max": "1\n"}, 300},
		"version 1":    {"4:cpu,memory:/a/b\n3:cpu:/c\n", map[string]string{"memory/a/memory.limit_in_bytes": "200\n"}, 200},
		"above memory": {"0::/\n", map[string]string{"memory.max": "9000\n"}, machine},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.groups)}}
		for file, text := range c.files {
			root["sys/fs/cgroup/"+file] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := withinCgroups(root, machine); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
