package pull

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	redrawInterval = 200 * time.Millisecond
	// lineInterval is the same where lines cannot be redrawn.
	lineInterval = 10 * time.Second
)

// meter shows how far the copy has come.
type meter struct {
	out        io.Writer
	isTerminal bool

	// mu is needed as a copy that has failed may still be reading.
	mu    sync.Mutex
	shown time.Time
}

func newMeter(out io.Writer) *meter {
	file, isFile := out.(*os.File)
	return &meter{out: out, isTerminal: isFile && term.IsTerminal(int(file.Fd())), shown: time.Now()}
}

func (m *meter) show(table string, rows int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	format, interval := "copying %q: %d rows\n", lineInterval
	if m.isTerminal {
		format, interval = "\r\x1b[Kcopying %q: %d rows", redrawInterval
	}
	if time.Since(m.shown) >= interval {
		m.shown = time.Now()
		fmt.Fprintf(m.out, format, table, rows)
	}
}

func (m *meter) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.isTerminal {
		fmt.Fprint(m.out, "\r\x1b[K")
	}
}
