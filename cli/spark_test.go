package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orieldb/oriel/cluster"
	"github.com/orieldb/oriel/planner/plan"
)

func TestTask(t *testing.T) {
	oneRow := &plan.Values{Rows: [][]plan.Expr{nil}}
	stage := &cluster.Stage{Tasks: 1, Root: oneRow, Output: cluster.Output{Receivers: 1}}
	stages := []*cluster.Stage{stage, {Tasks: 1, Inputs: []cluster.Input{{}}}}
	job, err := (&cluster.Job{Settings: cluster.Settings{TimeZone: "UTC"}, Memory: 1 << 30, Stages: stages}).Encode()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, contents := range map[string][]byte{"job": job, "input": []byte("0\n")} {
		if err := os.WriteFile(filepath.Join(dir, name), contents, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	for _, c := range []struct{ file, stage, want string }{
		{"job", "0", "1\t"}, {"job", "1", "oriel: a block was damaged"}, {"job", "2", "no stage 2"},
		{"input", "0", "damaged"}, {"nothing", "0", "no such file"},
	} {
		os.Stdin, err = os.Open(filepath.Join(dir, "input"))
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		status := run(t.Context(), []string{"task", filepath.Join(dir, c.file), c.stage}, &out, &out)
		if !strings.Contains(out.String(), c.want) || (status == 0) != (c.want == "1\t") {
			t.Errorf("%v: status %d, and %q", c, status, out.String())
		}
	}
}
